#include "online/hidden.h"

#include "online/reprinting.h"
#include "server/catalog_row.h"
#include "server/storage.h"

extern "C" {
#include <access/attmap.h>
#include <access/reloptions.h>
#include <access/table.h>
#include <access/xact.h>
#include <catalog/dependency.h>
#include <catalog/heap.h>
#include <catalog/pg_am.h>
#include <catalog/pg_namespace.h>
#include <catalog/pg_type.h>
#include <catalog/toasting.h>
#include <commands/tablespace.h>
#include <nodes/makefuncs.h>
#include <parser/parse_utilcmd.h>
#include <parser/parser.h>
#include <utils/builtins.h>
#include <utils/datum.h>
#include <utils/ruleutils.h>
}

namespace snowflake::online {
namespace {

// It begins as a table, since the server makes no unlogged materialized view, and in the table's
// schema, since it defines no index in pg_toast.
Oid create(const char* role, Relation table, TupleDesc columns, char persistence) {
  const Oid table_id = RelationGetRelid(table);
  List* no_vacuum = lappend(NIL, makeDefElem(pstrdup("autovacuum_enabled"),
                                             reinterpret_cast<Node*>(makeBoolean(false)), -1));
  const Oid made = heap_create_with_catalog(
      psprintf("snowflake_%s_%u", role, table_id), RelationGetNamespace(table),
      table->rd_rel->reltablespace, InvalidOid, InvalidOid, InvalidOid, table->rd_rel->relowner,
      HEAP_TABLE_AM_OID, columns, NIL, RELKIND_RELATION, persistence, false, false, ONCOMMIT_NOOP,
      transformRelOptions(options_of(table_id), no_vacuum, nullptr, nullptr, false, false), false,
      true, true, InvalidOid, nullptr);
  CommandCounterIncrement();

  // Row security without a policy keeps pg_stats from showing its values.
  update_row<FormData_pg_class>(RelationRelationId, RELOID, made, [](auto& form) {
    form.relkind = RELKIND_MATVIEW;
    form.relispopulated = false;
    form.relrowsecurity = form.relforcerowsecurity = true;
  });
  // The cache expects no change of kind, though its statistics treat these two alike.
  Relation open = table_open(made, AccessExclusiveLock);
  open->rd_rel->relkind = RELKIND_MATVIEW;
  table_close(open, NoLock);
  CommandCounterIncrement();
  return made;
}

// With its indexes and types. SET SCHEMA would refuse.
Oid hide(Oid relation) {
  Relation open = table_open(relation, AccessExclusiveLock);
  const List* relations = lappend_oid(RelationGetIndexList(open), relation);
  const Oid row_type = open->rd_rel->reltype;
  table_close(open, NoLock);
  for (int i = 0; i < list_length(relations); ++i) {
    update_row<FormData_pg_class>(RelationRelationId, RELOID, list_nth_oid(relations, i),
                                  [](auto& form) { form.relnamespace = PG_TOAST_NAMESPACE; });
  }
  for (const Oid type : {get_array_type(row_type), row_type}) {
    update_row<FormData_pg_type>(TypeRelationId, TYPEOID, type,
                                 [](auto& form) { form.typnamespace = PG_TOAST_NAMESPACE; });
  }
  deleteDependencyRecordsForClass(RelationRelationId, relation, NamespaceRelationId,
                                  DEPENDENCY_NORMAL);
  CommandCounterIncrement();
  return relation;
}

bool uses_any(Relation index, const List* columns) {
  bool found = false;
  for (int i = 0; i < index->rd_index->indnatts; ++i) {
    found |= list_member_int(columns, index->rd_index->indkey.values[i]);
  }
  for (const AttrNumber field :
       std::initializer_list<AttrNumber>{Anum_pg_index_indexprs, Anum_pg_index_indpred}) {
    bool is_null = false;
    const Datum tree = SysCacheGetAttr(INDEXRELID, index->rd_indextuple, field, &is_null);
    found = found || (!is_null && reads_any(TextDatumGetCString(tree), columns));
  }
  return found;
}

IndexStmt* reprinted(Oid index, Oid shadow) {
  IndexStmt* definition = nullptr;
  under_fixed_formats([&] {
    const char* text = pg_get_indexdef_string(index);
    const RawStmt* parsed = linitial_node(RawStmt, raw_parser(text, RAW_PARSE_DEFAULT));
    definition = transformIndexStmt(shadow, castNode(IndexStmt, parsed->stmt), text);
  });
  return definition;
}

IndexStmt* cloned(Relation index, int columns) {
  AttrMap* same = make_attrmap(columns);
  for (int i = 0; i < columns; ++i) same->attnums[i] = static_cast<AttrNumber>(i + 1);
  return generateClonedIndexStmt(nullptr, index, same, nullptr);
}

void copy_indexes(Relation table, Oid copy, const List* wide_columns) {
  const List* indexes = RelationGetIndexList(table);
  for (int i = 0; i < list_length(indexes); ++i) {
    const Oid id = list_nth_oid(indexes, i);
    Relation index = index_open(id, AccessShareLock);
    IndexStmt* definition =
        uses_any(index, wide_columns) ? reprinted(id, copy) : cloned(index, table->rd_att->natts);
    drop_constraint_from(*definition);
    definition->unique = index->rd_index->indisunique && !index->rd_index->indisexclusion;
    definition->idxname = psprintf("%s_%u", get_rel_name(copy), id);
    const Oid place = index->rd_rel->reltablespace;
    definition->tableSpace = get_tablespace_name(OidIsValid(place) ? place : MyDatabaseTableSpace);
    index_close(index, NoLock);
    define_index(copy, definition);
    CommandCounterIncrement();
  }
}

}  // namespace

Oid make_shadow(Relation table, const List* wide_columns) {
  TupleDesc columns = CreateTupleDescCopy(RelationGetDescr(table));
  for (int i = 0; i < list_length(wide_columns); ++i) {
    const auto number = static_cast<AttrNumber>(list_nth_int(wide_columns, i));
    const FormData_pg_attribute& narrow = *TupleDescAttr(table->rd_att, number - 1);
    const bool is_array = narrow.attlen == -1;
    TupleDescInitEntry(columns, number, NameStr(narrow.attname), is_array ? INT8ARRAYOID : INT8OID,
                       -1, is_array ? 1 : 0);
  }
  const Oid shadow = create("shadow", table, columns, table->rd_rel->relpersistence);
  const Oid toast = table->rd_rel->reltoastrelid;
  NewHeapCreateToastTable(shadow, OidIsValid(toast) ? options_of(toast) : 0, AccessExclusiveLock,
                          InvalidOid);
  copy_indexes(table, shadow, wide_columns);
  return hide(shadow);
}

Oid make_stand_in(Relation table) {
  const Oid stand_in = create("stand_in", table, CreateTupleDescCopy(RelationGetDescr(table)),
                              table->rd_rel->relpersistence);
  copy_indexes(table, stand_in, NIL);
  return hide(stand_in);
}

Oid make_log(Relation table) {
  TupleDesc columns = CreateTemplateTupleDesc(2);
  TupleDescInitEntry(columns, 1, "went", TIDOID, -1, 0);
  TupleDescInitEntry(columns, 2, "came", TIDOID, -1, 0);
  return hide(create("log", table, columns, RELPERSISTENCE_UNLOGGED));
}

void drop_hidden(Oid relation) {
  const ObjectAddress object{RelationRelationId, relation, 0};
  performDeletion(&object, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
}

Datum options_of(Oid relation) {
  HeapTuple row = SearchSysCache1(RELOID, ObjectIdGetDatum(relation));
  if (row == nullptr) return 0;
  bool is_null = false;
  const Datum stored = SysCacheGetAttr(RELOID, row, Anum_pg_class_reloptions, &is_null);
  const Datum options = is_null ? 0 : datumCopy(stored, false, -1);
  ReleaseSysCache(row);
  return options;
}

}  // namespace snowflake::online
