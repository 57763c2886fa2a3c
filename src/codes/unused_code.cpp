#include "codes/unused_code.h"

#include "core/base62.h"
#include "server/index_probe.h"
#include "server/members.h"
#include "server/random.h"
#include "server/text.h"
#include "server/value_lock.h"

extern "C" {
#include <access/table.h>
#include <catalog/pg_am.h>
#include <catalog/pg_inherits.h>
#include <catalog/pg_type.h>
#include <parser/parse_coerce.h>
#include <storage/bufmgr.h>
#include <utils/acl.h>
#include <utils/lsyscache.h>
#include <utils/memutils.h>
#include <utils/rel.h>
#include <utils/rls.h>
}

namespace snowflake {
namespace {

// Enough to find the last free code of two characters, and still well under a second.
constexpr int kMaxDraws = 100'000;

// The locks on a column's latest codes. A row is stored before the next row's default is computed,
// and from then on the index speaks for its code. So a few locks serve any number of rows; more
// than one is kept for statements and triggers that have several rows under way.
struct RecentCodes {
  RecentCodes* next;
  Oid table;
  AttrNumber column;
  size_t count;
  std::array<ValueLock, 4> locks;

  void keep(const ValueLock& lock) {
    ValueLock& place = locks[count % locks.size()];
    if (count++ >= locks.size()) place.give_up();
    place = lock;
  }
};

// Lives as long as the transaction, as its locks do.
RecentCodes* recent_codes = nullptr;

RecentCodes& recent_codes_of(Oid table, AttrNumber column) {
  for (RecentCodes* codes = recent_codes; codes != nullptr; codes = codes->next) {
    if (codes->table == table && codes->column == column) return *codes;
  }
  void* memory = MemoryContextAlloc(TopTransactionContext, sizeof(RecentCodes));
  if (recent_codes == nullptr) {
    static MemoryContextCallback forget{[](void*) { recent_codes = nullptr; }, nullptr, nullptr};
    MemoryContextRegisterResetCallback(TopTransactionContext, &forget);
  }
  recent_codes = new (memory) RecentCodes{recent_codes, table, column, 0, {}};
  return *recent_codes;
}

// The probe tells which codes are taken, so it needs the right to read them all.
void check_may_read(Relation table, AttrNumber column, const char* column_name) {
  const Oid oid = RelationGetRelid(table);
  const char* name = RelationGetRelationName(table);
  if (pg_class_aclcheck(oid, GetUserId(), ACL_SELECT) != ACLCHECK_OK &&
      pg_attribute_aclcheck(oid, column, GetUserId(), ACL_SELECT) != ACLCHECK_OK) {
    ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
            errmsg("permission denied for column \"%s\" of table \"%s\"", column_name, name),
            errhint("short_code_unused() needs the SELECT privilege on that column."));
  }
  if (check_enable_rls(oid, InvalidOid, true) == RLS_ENABLED) {
    ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
            errmsg("row security hides codes of table \"%s\" from this role", name),
            errhint("Call short_code_unused() from a SECURITY DEFINER function of the table's "
                    "owner, or use keyed codes."));
  }
}

// ALTER TABLE computes new values first and builds its new indexes afterwards.
bool is_built(Relation index) {
  return index->rd_createSubid == InvalidSubTransactionId ||
         index->rd_rel->relkind == RELKIND_PARTITIONED_INDEX ||
         RelationGetNumberOfBlocks(index) > 0;
}

Relation open_unique_index(Relation table, const char* column_name) {
  const AttrNumber column = column_number(table, column_name);
  List* indexes = RelationGetIndexList(table);
  for (int i = 0; i < list_length(indexes); ++i) {
    Relation index = index_open(list_nth_oid(indexes, i), AccessShareLock);
    const FormData_pg_index& form = *index->rd_index;
    if (form.indisunique && form.indisvalid && form.indnkeyatts == 1 &&
        form.indkey.values[0] == column && index->rd_rel->relam == BTREE_AM_OID &&
        RelationGetIndexPredicate(index) == NIL && is_built(index)) {
      if (IsBinaryCoercible(TEXTOID, index->rd_opcintype[0])) return index;
      ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
              errmsg("column \"%s\" of table \"%s\" is not of type text or varchar", column_name,
                     RelationGetRelationName(table)));
    }
    index_close(index, AccessShareLock);
  }
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("column \"%s\" of table \"%s\" has no unique index", column_name,
                 RelationGetRelationName(table)),
          errdetail("The index must be valid, not partial, and on that column alone. To add such a "
                    "column to existing rows, add it without the default, then UPDATE it."),
          errhint("Run: ALTER TABLE %s ADD UNIQUE (%s);",
                  quote_qualified_identifier(get_namespace_name(RelationGetNamespace(table)),
                                             RelationGetRelationName(table)),
                  quote_identifier(column_name)));
}

// `tables` is a table and all its partitions, already locked.
bool is_taken(const List* tables, const char* column_name, Datum code) {
  bool taken = false;
  for (int i = 0; i < list_length(tables) && !taken; ++i) {
    Relation table = table_open(list_nth_oid(tables, i), NoLock);
    Relation index = open_unique_index(table, column_name);
    if (table->rd_rel->relkind != RELKIND_PARTITIONED_TABLE) {
      const Probe probe = probe_index(table, index, std::array{code});
      taken = probe.row != nullptr || probe.is_busy();
    }
    index_close(index, NoLock);
    table_close(table, NoLock);
  }
  return taken;
}

}  // namespace

Datum draw_unused_code(Oid table_oid, const char* column_name, size_t length) {
  Relation table = try_table_open(table_oid, AccessShareLock);
  if (table == nullptr) {
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
            errmsg("relation with OID %u does not exist", table_oid));
  }
  if (RELATION_IS_OTHER_TEMP(table)) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("cannot access temporary tables of other sessions"));
  }
  const AttrNumber column = column_number(table, column_name);
  check_may_read(table, column, column_name);
  // Reports a missing index before any code is locked.
  index_close(open_unique_index(table, column_name), NoLock);
  const List* tables = table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE
                           ? find_all_inheritors(table_oid, AccessShareLock, nullptr)
                           : lappend_oid(NIL, table_oid);

  RecentCodes& recent = recent_codes_of(table_oid, column);
  const Datum code = make_text(length, [](std::span<char>) {});
  MemoryContext scratch =
      AllocSetContextCreate(CurrentMemoryContext, "short_code_unused", ALLOCSET_DEFAULT_SIZES);
  MemoryContext caller = MemoryContextSwitchTo(scratch);
  for (int draws = 0; draws < kMaxDraws; ++draws) {
    CHECK_FOR_INTERRUPTS();
    MemoryContextReset(scratch);
    base62_fill_random({VARDATA(DatumGetPointer(code)), length}, random_word);
    const ValueLock lock{table_oid, column, ValueLock::hash_of(view_of(code))};
    if (!lock.try_keep()) continue;
    if (!is_taken(tables, column_name, code)) {
      recent.keep(lock);
      MemoryContextSwitchTo(caller);
      MemoryContextDelete(scratch);
      table_close(table, NoLock);
      return code;
    }
    lock.give_up();
  }
  ereport(ERROR, errcode(ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED),
          errmsg("the space of %zu-character codes is full in column \"%s\" of table \"%s\"",
                 length, column_name, RelationGetRelationName(table)),
          errdetail("%d random codes in a row were taken.", kMaxDraws),
          errhint("Use a greater length."));
}

}  // namespace snowflake
