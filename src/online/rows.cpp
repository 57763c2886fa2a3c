#include "online/rows.h"

#include "online/progress.h"
#include "online/wide_checks.h"
#include "online/wide_rows.h"
#include "server/pause.h"
#include "server/storage.h"

extern "C" {
#include <access/generic_xlog.h>
#include <access/heapam.h>
#include <access/tableam.h>
#include <access/xact.h>
#include <storage/bufmgr.h>
#include <utils/snapmgr.h>
}

namespace snowflake::online {
namespace {

constexpr AttrNumber kWent = 1;
constexpr AttrNumber kCame = 2;

// Calls visit(row) in the order of the file, with memory for that row, until it returns false.
template <typename Visit>
void for_each_row(Relation relation, Snapshot snapshot, Visit&& visit) {
  TupleTableSlot* row = table_slot_create(relation, nullptr);
  TableScanDesc scan = table_beginscan_strat(relation, snapshot, 0, nullptr, true, false);
  ExprContext* scratch = CreateStandaloneExprContext();
  for (bool goes_on = true; goes_on && table_scan_getnextslot(scan, ForwardScanDirection, row);) {
    CHECK_FOR_INTERRUPTS();
    MemoryContext outer = MemoryContextSwitchTo(scratch->ecxt_per_tuple_memory);
    goes_on = visit(row);
    MemoryContextSwitchTo(outer);
    ResetExprContext(scratch);
  }
  FreeExprContext(scratch, true);
  table_endscan(scan);
  ExecDropSingleTupleTableSlot(row);
}

std::optional<ItemPointerData> place_in(TupleTableSlot* change, AttrNumber column) {
  bool is_null = false;
  const Datum place = slot_getattr(change, column, &is_null);
  if (is_null) return std::nullopt;
  return *reinterpret_cast<const ItemPointerData*>(DatumGetPointer(place));
}

// The deletion sees to TOAST and the visibility map. What follows is what pruning would do to the
// row once no snapshot could see it.
void erase(Relation copy, ItemPointerData place) {
  simple_heap_delete(copy, &place);
  const Buffer buffer = ReadBuffer(copy, ItemPointerGetBlockNumber(&place));
  LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
  GenericXLogState* record = GenericXLogStart(copy);
  Page page = GenericXLogRegisterBuffer(record, buffer, 0);
  ItemIdSetDead(PageGetItemId(page, ItemPointerGetOffsetNumber(&place)));
  GenericXLogFinish(record);
  UnlockReleaseBuffer(buffer);
}

// The functions of indexes and checks are the owner's code, so they run as that role, as in
// REINDEX.
template <typename Action>
void as_owner_of(Relation relation, Action&& action) {
  Oid caller = InvalidOid;
  int context = 0;
  GetUserIdAndSecContext(&caller, &context);
  SetUserIdAndSecContext(relation->rd_rel->relowner, context | SECURITY_RESTRICTED_OPERATION);
  const int level = NewGUCNestLevel();
  action();
  AtEOXact_GUC(false, level);
  SetUserIdAndSecContext(caller, context);
}

// A table as one snapshot sees it, beside its shadow. Afterwards the log has just the changes that
// this snapshot doesn't see.
class Pass {
 public:
  explicit Pass(Shadow& shadow)
      : shadow_(shadow),
        table_(shadow.open_table(AccessShareLock)),
        copy_(shadow.open_copy()),
        log_(table_open(shadow.log, RowExclusiveLock)),
        snapshot_(RegisterSnapshot(GetTransactionSnapshot())),
        wide_(MakeSingleTupleTableSlot(RelationGetDescr(copy_), &TTSOpsVirtual)),
        checks_(table_, copy_) {}

  void close() {
    pause_point("stored");
    checks_.close();
    ExecDropSingleTupleTableSlot(wide_);
    UnregisterSnapshot(snapshot_);
    for (Relation relation : {log_, copy_, table_}) table_close(relation, NoLock);
    CommandCounterIncrement();
  }

  void copy_all(const char* what) {
    Progress progress{Step::kCopy, what, RelationGetNumberOfBlocks(table_)};
    BulkInsertState bulk = GetBulkInsertState();
    as_owner_of(copy_, [&] {
      for_each_row(table_, snapshot_, [&](TupleTableSlot* row) {
        progress.reach(ItemPointerGetBlockNumber(&row->tts_tid));
        store(row, bulk);
        return true;
      });
    });
    FreeBulkInsertState(bulk);
    forget_changes();
    progress.finish();
  }

  // A place can be used again, and a unique value too. So all that went is erased first.
  int64_t apply_changes() {
    for_each_row(log_, snapshot_, [&](TupleTableSlot* change) {
      const std::optional<ItemPointerData> went = place_in(change, kWent);
      const ItemPointerData stored = went ? shadow_.map.get(*went) : ItemPointerData{};
      if (went && ItemPointerIsValid(&stored)) {
        erase(copy_, stored);
        shadow_.map.set(*went, {});
      }
      return true;
    });
    as_owner_of(copy_, [&] { store_what_came(); });
    return forget_changes();
  }

  void compare(const char* what) {
    Progress progress{Step::kCompare, what, RelationGetNumberOfBlocks(table_)};
    TupleTableSlot* stored = table_slot_create(copy_, nullptr);
    int64_t unmatched = 0;
    for_each_row(table_, snapshot_, [&](TupleTableSlot* row) {
      progress.reach(ItemPointerGetBlockNumber(&row->tts_tid));
      ItemPointerData place = shadow_.map.get(row->tts_tid);
      widen_row(row, wide_);
      if (!ItemPointerIsValid(&place) ||
          !table_tuple_fetch_row_version(copy_, &place, snapshot_, stored) ||
          !are_same_rows(wide_, stored)) {
        report_difference("A row of the table is missing or different there.");
      }
      --unmatched;
      return true;
    });
    ExecDropSingleTupleTableSlot(stored);
    for_each_row(copy_, snapshot_, [&](TupleTableSlot* /*row*/) { return ++unmatched <= 0; });
    if (unmatched != 0) report_difference("It has a row that the table hasn't.");
    progress.finish();
  }

 private:
  void store(TupleTableSlot* row, BulkInsertState bulk) {
    widen_row(row, wide_);
    checks_.test(wide_);
    table_tuple_insert(copy_, wide_, GetCurrentCommandId(true),
                       TABLE_INSERT_FROZEN | TABLE_INSERT_NO_LOGICAL | TABLE_INSERT_SKIP_FSM, bulk);
    shadow_.map.set(row->tts_tid, wide_->tts_tid);
  }

  void store_what_came() {
    EState* state = CreateExecutorState();
    ResultRelInfo* target = makeNode(ResultRelInfo);
    InitResultRelInfo(target, copy_, 0, nullptr, 0);
    ExecOpenIndices(target, false);
    TupleTableSlot* row = table_slot_create(table_, nullptr);
    // VACUUM can have cut the file short, but not while this lock is held.
    const BlockNumber pages = RelationGetNumberOfBlocks(table_);
    for_each_row(log_, snapshot_, [&](TupleTableSlot* change) {
      std::optional<ItemPointerData> came = place_in(change, kCame);
      if (!came || ItemPointerGetBlockNumber(&*came) >= pages) return true;
      const ItemPointerData stored = shadow_.map.get(*came);
      if (!ItemPointerIsValid(&stored) &&
          table_tuple_fetch_row_version(table_, &*came, snapshot_, row)) {
        store(row, nullptr);
        insert_index_entries(target, wide_, state);
        ResetPerTupleExprContext(state);
      }
      return true;
    });
    ExecDropSingleTupleTableSlot(row);
    ExecCloseIndices(target);
    FreeExecutorState(state);
  }

  int64_t forget_changes() {
    int64_t count = 0;
    for_each_row(log_, snapshot_, [&](TupleTableSlot* change) {
      simple_heap_delete(log_, &change->tts_tid);
      ++count;
      return true;
    });
    return count;
  }

  [[noreturn]] void report_difference(const char* detail) const {
    ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
            errmsg("the wide copy of table %s differs from it", shadow_.name),
            errdetail_internal("%s", detail),
            errhint("Look for something that writes to the table without firing triggers."));
  }

  Shadow& shadow_;
  Relation table_;
  Relation copy_;
  Relation log_;
  Snapshot snapshot_;
  TupleTableSlot* wide_;
  WideChecks checks_;
};

}  // namespace

void fill(Shadow& shadow, const char* what) {
  Pass pass{shadow};
  pass.copy_all(what);
  pass.close();
}

int64_t catch_up(std::span<Shadow> shadows) {
  int64_t changes = 0;
  for (Shadow& shadow : shadows) {
    Pass pass{shadow};
    changes += pass.apply_changes();
    pass.close();
  }
  return changes;
}

void compare(Shadow& shadow, const char* what) {
  Pass pass{shadow};
  pass.apply_changes();
  pass.compare(what);
  pass.close();
}

int64_t count_pending(const Shadow& shadow, int64_t enough) {
  Relation log = table_open(shadow.log, AccessShareLock);
  Snapshot snapshot = RegisterSnapshot(GetTransactionSnapshot());
  int64_t count = 0;
  for_each_row(log, snapshot, [&](TupleTableSlot* /*change*/) { return ++count <= enough; });
  UnregisterSnapshot(snapshot);
  table_close(log, NoLock);
  return count;
}

}  // namespace snowflake::online
