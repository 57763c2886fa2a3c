#include "online/last_step.h"

#include "online/rows.h"
#include "online/transactions.h"
#include "server/pause.h"

extern "C" {
#include <storage/proc.h>
#include <utils/datum.h>
#include <utils/timestamp.h>
}

namespace snowflake::online {
namespace {

// Each time that the log is too long under the lock, twice as much will do the next time.
constexpr int64_t kShortLog = 4 * kFewChanges;
constexpr int kMostLongLogs = 10;
// For locks that the plan takes beyond those that we know of, while clients wait for us.
constexpr int kFurtherLockMs = 100;

List* copy_of(const List* plan) {
  List* copy = NIL;
  for (int i = 0; i < list_length(plan); ++i) {
    const auto& [way, object, text] = *static_cast<const Statement*>(list_nth(plan, i));
    const auto kept = [](Datum value) { return datumCopy(value, false, -1); };
    copy = lappend(copy,
                   new (palloc(sizeof(Statement))) Statement{kept(way), kept(object), kept(text)});
  }
  return copy;
}

}  // namespace

LastStep::LastStep(const Request& request, std::span<Shadow> shadows)
    : request_(request), shadows_(shadows), patience_(LockTimeout) {}

void LastStep::rehearse() const {
  and_roll_back([&] {
    const Swap swap{request_, shadows_};
    if (OidIsValid(swap.lock(patience_.window_end()))) return;
    with_lock_timeout(kFurtherLockMs, [&] { swap.run(); });
  });
}

bool LastStep::try_once() {
  const Swap swap{request_, shadows_};
  repeat_while_many([&] { return catch_up(shadows_); });
  pause_point("planned");
  if (const Oid busy = swap.lock(patience_.window_end())) {
    busy_ = busy;
  } else if (swap.is_current() && !is_log_too_long() && finish(swap)) {
    return true;
  }
  swap.abandon();
  return false;
}

void LastStep::outwait() {
  if (busy_) patience_.outwait(*busy_, AccessExclusiveLock);
  busy_.reset();
}

bool LastStep::finish(const Swap& swap) {
  locked_at_ = GetCurrentTimestamp();
  catch_up(shadows_);
  if (has_more_pending_than(0)) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("a function of an index or a check writes to a table that is being widened"));
  }
  pause_point("locked");
  const bool is_done = with_lock_timeout(kFurtherLockMs, [&] {
    swap.run();
    swap.refresh_views();
  });
  if (!is_done) {
    busy_ = InvalidOid;
    return false;
  }
  pause_point("swapped");
  MemoryContext caller = MemoryContextSwitchTo(memory_);
  plan_ = copy_of(swap.plan());
  MemoryContextSwitchTo(caller);
  return true;
}

bool LastStep::has_more_pending_than(int64_t most) const {
  for (const Shadow& shadow : shadows_) {
    most -= count_pending(shadow, most);
    if (most < 0) return true;
  }
  return false;
}

bool LastStep::is_log_too_long() {
  if (!has_more_pending_than(kShortLog << long_logs_)) return false;
  if (++long_logs_ == kMostLongLogs) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
            errmsg("clients change rows faster than they can be copied"),
            errhint("Call again at a quieter time."));
  }
  return true;
}

}  // namespace snowflake::online
