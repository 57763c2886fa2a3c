#include "codes/unused_code.h"

#include "codes/routing.h"
#include "codes/unique_indexes.h"

extern "C" {
#include <access/table.h>
#include <access/xact.h>
#include <tcop/utility.h>
#include <utils/acl.h>
#include <utils/memutils.h>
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
  std::array<CodeLocks, 4> codes;

  void keep(const CodeLocks& locks) {
    CodeLocks& place = codes[count++ % codes.size()];
    place.give_up();
    place = locks;
  }
};

// Lives as long as the transaction.
RecentCodes* recent_codes = nullptr;

// An abort frees the locks by itself. A commit would too, but a server that was built with
// assertions warns of them.
void end_transaction(XactEvent event, void* /*unused*/) {
  const bool is_committing = event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE;
  RecentCodes* first = std::exchange(recent_codes, nullptr);
  for (RecentCodes* recent = first; is_committing && recent != nullptr; recent = recent->next) {
    for (CodeLocks& locks : recent->codes) locks.give_up();
  }
}

RecentCodes& recent_codes_of(Oid table, AttrNumber column) {
  for (RecentCodes* codes = recent_codes; codes != nullptr; codes = codes->next) {
    if (codes->table == table && codes->column == column) return *codes;
  }
  static bool is_watching = false;
  if (!is_watching) RegisterXactCallback(end_transaction, nullptr);
  is_watching = true;

  void* memory = MemoryContextAlloc(TopTransactionContext, sizeof(RecentCodes));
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
            errhint("Finding an unused code needs the SELECT privilege on that column."));
  }
  if (check_enable_rls(oid, InvalidOid, true) == RLS_ENABLED) {
    ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
            errmsg("row security hides codes of table \"%s\" from this role", name),
            errhint("Draw the code in a SECURITY DEFINER function of the table's "
                    "owner, or use keyed codes."));
  }
}

bool hold(Relation table, const char* column_name, Datum code, CodeLocks& locks) {
  if (table->rd_rel->relkind != RELKIND_PARTITIONED_TABLE) {
    return hold_if_free(table, column_name, code, locks);
  }
  // If no partition takes it, the INSERT will say so.
  Relation partition = open_partition_for(table, code);
  if (partition == nullptr) return true;
  const bool is_free = hold_if_free(partition, column_name, code, locks);
  table_close(partition, AccessShareLock);
  return is_free;
}

[[noreturn]] void report_full(Relation table, const char* column_name, std::string_view pattern) {
  const bool is_plain = pattern.find_first_not_of(kBlank) == std::string_view::npos;
  ereport(ERROR, errcode(ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED),
          errmsg("the space of %s is full in column \"%s\" of table \"%s\"",
                 is_plain ? psprintf("%zu-character codes", pattern.size())
                          : psprintf("pattern \"%s\"", excerpt(pattern)),
                 column_name, RelationGetRelationName(table)),
          errdetail("%d random codes in a row were taken.", kMaxDraws),
          errhint("%s", is_plain ? "Use a greater length." : "Add a # to the pattern."));
}

}  // namespace

Datum draw_unused_code(Oid table_oid, const char* column_name, const CodeForm& form) {
  PreventCommandDuringRecovery("short_code_unused()");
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
  require_unique_index(table, column_name);

  RecentCodes& recent = recent_codes_of(table_oid, column);
  MemoryContext scratch =
      AllocSetContextCreate(CurrentMemoryContext, "short_code_unused", ALLOCSET_DEFAULT_SIZES);
  MemoryContext caller = MemoryContextSwitchTo(scratch);
  for (int draws = 0; draws < kMaxDraws; ++draws) {
    CHECK_FOR_INTERRUPTS();
    MemoryContextReset(scratch);
    const Datum code = form.draw();
    CodeLocks locks;
    if (hold(table, column_name, code, locks)) {
      recent.keep(locks);
      MemoryContextSwitchTo(caller);
      const Datum result = text_of(view_of(code));
      MemoryContextDelete(scratch);
      table_close(table, NoLock);
      return result;
    }
    locks.give_up();
  }
  report_full(table, column_name, form.pattern);
}

}  // namespace snowflake
