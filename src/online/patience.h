// Trying for locks without holding clients up for long.
//
// lock_together() makes short tries, for which clients wait, and grows more patient as it goes on.
// So it gets a window of time. After one that fails, we wait outside the lock's queue.
#pragma once

#include "server/attempt.h"

extern "C" {
#include <datatype/timestamp.h>
}

namespace snowflake::online {

class Patience {
 public:
  // For all windows and waits together; 0 is no limit.
  explicit Patience(int64_t limit_ms) : left_ms_(limit_ms > 0 ? limit_ms : INT64_MAX) {}

  [[nodiscard]] TimestampTz window_end() const;

  // After a window that failed: waits for those who keep us from this lock, or for a while if the
  // relation is not known. The next window is longer. Raises an error once the time is up.
  void outwait(Oid busy, LOCKMODE wanted);

 private:
  int64_t window_ms_ = 500;
  int64_t left_ms_;
};

// The caller has kept VACUUM out, which a short try would not cancel.
void lock_writers_out(Oid table, Patience patience);

// Returns false, with all that `action` did undone, if a lock took longer. 0 is no limit.
template <typename Action>
bool with_lock_timeout(int millis, Action&& action) {
  return attempt(
      [&] {
        const int level = NewGUCNestLevel();
        set_config_option("lock_timeout", psprintf("%d", millis), PGC_USERSET, PGC_S_SESSION,
                          GUC_ACTION_SAVE, true, 0, false);
        action();
        AtEOXact_GUC(true, level);
      },
      [](int state) { return state == ERRCODE_LOCK_NOT_AVAILABLE; });
}

}  // namespace snowflake::online
