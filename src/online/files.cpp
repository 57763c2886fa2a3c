#include "online/files.h"

#include "online/hidden.h"
#include "online/shadow.h"
#include "online/stamps.h"
#include "server/catalog_row.h"
#include "server/storage.h"

extern "C" {
#include <access/table.h>
#include <access/toast_internals.h>
#include <access/xact.h>
#include <catalog/dependency.h>
#include <commands/tablecmds.h>
#include <utils/builtins.h>
#include <utils/datum.h>
}

namespace snowflake::online {
namespace {

// Has `change` edit both rows of pg_class.
template <typename Change>
void update_classes(Oid one, Oid other, Change&& change) {
  update_row<FormData_pg_class>(RelationRelationId, RELOID, one, [&](auto& first) {
    update_row<FormData_pg_class>(RelationRelationId, RELOID, other,
                                  [&](auto& second) { change(first, second); });
  });
}

void swap_file(Relation one, Relation other) {
  update_classes(RelationGetRelid(one), RelationGetRelid(other), [](auto& first, auto& second) {
    std::swap(first.relfilenode, second.relfilenode);
    std::swap(first.reltablespace, second.reltablespace);
    std::swap(first.relfrozenxid, second.relfrozenxid);
    std::swap(first.relminmxid, second.relminmxid);
    std::swap(first.relpages, second.relpages);
    std::swap(first.reltuples, second.reltuples);
    std::swap(first.relallvisible, second.relallvisible);
  });
  const bool was_new = has_new_file(one);
  set_has_new_file(one, has_new_file(other));
  set_has_new_file(other, was_new);
  RelationCloseSmgr(one);
  RelationCloseSmgr(other);
}

const void* tree_in(Relation index, AttrNumber field) {
  bool is_null = false;
  const Datum tree = SysCacheGetAttr(INDEXRELID, index->rd_indextuple, field, &is_null);
  return is_null ? nullptr : stringToNode(TextDatumGetCString(tree));
}

bool are_same_arrays(Datum one, Datum other) {
  return one == 0 || other == 0 ? one == other : datum_image_eq(one, other, false, -1);
}

bool have_same_field(Relation one, Relation other, AttrNumber field) {
  bool is_null = false;
  return are_same_arrays(SysCacheGetAttr(INDEXRELID, one->rd_indextuple, field, &is_null),
                         SysCacheGetAttr(INDEXRELID, other->rd_indextuple, field, &is_null));
}

bool is_unique(Relation index) {
  return index->rd_index->indisunique && !index->rd_index->indisexclusion;
}

// Whether they would have the same entries for the same rows.
bool are_alike(Relation one, Relation other) {
  bool alike = is_unique(one) == is_unique(other) &&
               one->rd_index->indnullsnotdistinct == other->rd_index->indnullsnotdistinct;
  for (const AttrNumber field :
       std::initializer_list<AttrNumber>{Anum_pg_index_indkey, Anum_pg_index_indcollation,
                                         Anum_pg_index_indclass, Anum_pg_index_indoption}) {
    alike = alike && have_same_field(one, other, field);
  }
  for (const AttrNumber field :
       std::initializer_list<AttrNumber>{Anum_pg_index_indexprs, Anum_pg_index_indpred}) {
    alike = alike && equal(tree_in(one, field), tree_in(other, field));
  }
  for (int16 column = 1; alike && column <= one->rd_index->indnatts; ++column) {
    alike = are_same_arrays(get_attoptions(RelationGetRelid(one), column),
                            get_attoptions(RelationGetRelid(other), column));
  }
  return alike;
}

List* open_indexes(Relation relation) {
  const List* ids = RelationGetIndexList(relation);
  List* indexes = NIL;
  for (int i = 0; i < list_length(ids); ++i) {
    indexes = lappend(indexes, index_open(list_nth_oid(ids, i), AccessExclusiveLock));
  }
  return indexes;
}

// Of several, one with the same tablespace and options. Null if there is none.
Relation partner_of(Relation index, const List* candidates) {
  Relation found = nullptr;
  for (int i = 0; i < list_length(candidates); ++i) {
    auto* candidate = static_cast<Relation>(list_nth(candidates, i));
    if (!are_alike(index, candidate)) continue;
    if (candidate->rd_rel->reltablespace == index->rd_rel->reltablespace &&
        are_same_arrays(options_of(RelationGetRelid(candidate)),
                        options_of(RelationGetRelid(index)))) {
      return candidate;
    }
    found = candidate;
  }
  return found;
}

}  // namespace

void swap_files(Oid table, Oid hidden, const char* name) {
  Relation one = table_open(table, AccessExclusiveLock);
  Relation other = table_open(hidden, AccessExclusiveLock);
  CheckTableNotInUse(one, "snowflake_widen_online()");
  if (std::strcmp(shape_stamp(one), shape_stamp(other)) != 0) report_change(name);

  const List* indexes = open_indexes(one);
  List* candidates = open_indexes(other);
  for (int i = 0; i < list_length(indexes); ++i) {
    auto* index = static_cast<Relation>(list_nth(indexes, i));
    Relation partner = partner_of(index, candidates);
    if (partner == nullptr) {
      ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
              errmsg("index \"%s\" of table %s is not like its copy",
                     RelationGetRelationName(index), name),
              errhint("Drop it, widen, and make it again with CREATE INDEX CONCURRENTLY."));
    }
    candidates = list_delete_ptr(candidates, partner);
    swap_file(index, partner);
    index_close(index, NoLock);
    index_close(partner, NoLock);
  }
  swap_file(one, other);
  table_close(one, NoLock);
  table_close(other, NoLock);
  CommandCounterIncrement();
}

void swap_toast(Oid table, Oid hidden) {
  update_classes(table, hidden, [](auto& first, auto& second) {
    const auto hand_over = [](const auto& from, const auto& to) {
      if (!OidIsValid(from.reltoastrelid)) return;
      LockRelationOid(from.reltoastrelid, AccessExclusiveLock);
      changeDependencyFor(RelationRelationId, from.reltoastrelid, RelationRelationId, from.oid,
                          to.oid);
    };
    hand_over(first, second);
    hand_over(second, first);
    std::swap(first.reltoastrelid, second.reltoastrelid);
  });
  CommandCounterIncrement();
}

void rename_toast(Oid table) {
  Relation open = table_open(table, NoLock);
  const Oid toast = open->rd_rel->reltoastrelid;
  table_close(open, NoLock);
  if (!OidIsValid(toast)) return;
  const Oid index = toast_get_valid_index(toast, AccessExclusiveLock);
  RenameRelationInternal(toast, psprintf("pg_toast_%u", table), true, false);
  RenameRelationInternal(index, psprintf("pg_toast_%u_index", table), true, true);
  CommandCounterIncrement();
}

}  // namespace snowflake::online
