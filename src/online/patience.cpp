#include "online/patience.h"

#include "online/request.h"
#include "server/clock.h"

extern "C" {
#include <utils/timestamp.h>
}

namespace snowflake::online {

TimestampTz Patience::window_end() const {
  return TimestampTzPlusMilliseconds(GetCurrentTimestamp(), std::min(window_ms_, left_ms_));
}

void Patience::outwait(Oid busy, LOCKMODE wanted) {
  const TimestampTz started_at = GetCurrentTimestamp();
  left_ms_ -= window_ms_;
  LOCKTAG tag;
  SET_LOCKTAG_RELATION(tag, MyDatabaseId, busy);
  const bool may_go_on =
      left_ms_ > 0 && with_lock_timeout(left_ms_ > INT_MAX ? 0 : static_cast<int>(left_ms_), [&] {
        if (OidIsValid(busy)) {
          WaitForLockers(tag, wanted, false);
        } else {
          sleep_for(Millis{std::min(window_ms_, left_ms_)});
        }
      });
  if (!may_go_on) {
    ereport(ERROR, errcode(ERRCODE_LOCK_NOT_AVAILABLE),
            errmsg("could not lock %s within the lock timeout",
                   OidIsValid(busy) ? name_of(busy) : "all that the tables' views read"),
            errhint("End the transactions that use it, or try again."));
  }
  left_ms_ -= TimestampDifferenceMilliseconds(started_at, GetCurrentTimestamp());
  window_ms_ *= 2;
}

void lock_writers_out(Oid table, Patience patience) {
  while (OidIsValid(lock_together(NIL, lappend_oid(NIL, table), patience.window_end()))) {
    patience.outwait(table, ShareRowExclusiveLock);
  }
}

}  // namespace snowflake::online
