#include "online/swap.h"

#include "convert/lock.h"
#include "online/change_log.h"
#include "online/files.h"
#include "online/hidden.h"
#include "online/stamps.h"
#include "online/transactions.h"
#include "server/pause.h"
#include "server/storage.h"

extern "C" {
#include <access/table.h>
#include <access/xact.h>
#include <storage/bufmgr.h>
#include <utils/inval.h>
#include <utils/memutils.h>
#include <utils/rel.h>
}

namespace snowflake::online {
namespace {

// GRANT takes no lock, so only the server's invalidations tell of it.
struct Watch {
  List* relations = NIL;
  bool has_changed = false;
};
Watch watch;

void watch_for_changes(const List* relations) {
  static bool is_registered = false;
  if (!std::exchange(is_registered, true)) {
    CacheRegisterRelcacheCallback(
        [](Datum, Oid changed) {
          watch.has_changed |= !OidIsValid(changed) || list_member_oid(watch.relations, changed);
        },
        0);
  }
  AcceptInvalidationMessages();
  list_free(std::exchange(watch.relations, NIL));
  MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);
  watch = {list_copy(relations), false};
  MemoryContextSwitchTo(caller);
}

void run_statements(const List* plan, bool refreshes) {
  for (int i = 0; i < list_length(plan); ++i) {
    const auto& statement = *static_cast<const Statement*>(list_nth(plan, i));
    if (!statement.is("upkeep") && statement.is("refresh") == refreshes) statement.run();
  }
}

}  // namespace

Swap::Swap(const Request& request, std::span<Shadow> shadows) {
  // A view or a foreign key can come while we wait.
  for (List* needed = request.relations_to_lock(); list_difference_oid(needed, locked_) != NIL;
       needed = request.relations_to_lock()) {
    locked_ = needed;
    for (int i = 0; i < list_length(needed); ++i) {
      lock_if_allowed(list_nth_oid(needed, i), LockOut::kUpkeep);
    }
  }
  watch_for_changes(locked_);
  // Printing a view locks what it reads, which would hold others up for as long as we wait.
  and_roll_back([&] { plan_ = request.plan(); });

  const List* targets = request.targets();
  const auto count = static_cast<size_t>(list_length(targets));
  tables_ = {static_cast<Emptied*>(palloc(sizeof(Emptied) * count)), count};
  for (size_t i = 0; i < count; ++i) {
    const auto& target = *static_cast<const Target*>(list_nth(targets, static_cast<int>(i)));
    const auto found = std::ranges::find(shadows, target.table, &Shadow::table);
    const Shadow* shadow = found != shadows.end() ? &*found : nullptr;
    Relation table = table_open(target.table, ShareUpdateExclusiveLock);
    keep_vacuum_from_toast(table);
    tables_[i] = {target.table, target.name, shadow, make_stand_in(table), constraint_stamp(table)};
    table_close(table, NoLock);
  }
  for (const Shadow& shadow : shadows) {
    if (std::ranges::find(tables_, &shadow, &Emptied::shadow) == tables_.end()) {
      report_change(shadow.name);
    }
    lock_hidden(shadow.table);
    LockRelationOid(shadow.copy, AccessExclusiveLock);
  }
}

Oid Swap::lock(TimestampTz give_up_at) const {
  return lock_together(locked_, NIL, give_up_at);
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): the watch is this plan's
bool Swap::is_current() const {
  AcceptInvalidationMessages();
  return !watch.has_changed;
}

void Swap::run() const {
  for (const Emptied& emptied : tables_) {
    if (emptied.shadow != nullptr) {
      table_close(emptied.shadow->open_table(AccessExclusiveLock), NoLock);
    }
    swap_files(emptied.table, emptied.stand_in, emptied.name);
  }
  pause_point("emptied");
  run_statements(plan_, false);
  pause_point("altered");
  for (const Emptied& emptied : tables_) put_files_in(emptied);
}

void Swap::put_files_in(const Emptied& emptied) {
  Relation table = table_open(emptied.table, NoLock);
  if (RelationGetNumberOfBlocks(table) > 0) {
    ereport(
        ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
        errmsg("rows were written to table %s while its columns were being altered", emptied.name),
        errhint("Disable the event trigger that does so, or use snowflake_widen()."));
  }
  if (std::strcmp(constraint_stamp(table), emptied.constraints) != 0) report_change(emptied.name);
  table_close(table, NoLock);

  if (emptied.shadow == nullptr) {
    swap_files(emptied.table, emptied.stand_in, emptied.name);
  } else {
    swap_files(emptied.table, emptied.shadow->copy, emptied.name);
    swap_toast(emptied.table, emptied.shadow->copy);
    stop_logging(emptied.table);
    rename_toast(emptied.table);
  }
  drop_hidden(emptied.stand_in);
}

void Swap::refresh_views() const {
  run_statements(plan_, true);
}

void Swap::abandon() const {
  for (const Emptied& emptied : tables_) drop_hidden(emptied.stand_in);
}

}  // namespace snowflake::online
