#include "server/clock.h"

extern "C" {
#include <storage/latch.h>
#include <utils/timestamp.h>
}

namespace snowflake {

const char* timestamp_text(TimestampTz time) {
  return pstrdup(timestamptz_to_str(time));
}

const char* time_text(UnixMs time) {
  return timestamp_text(to_timestamp(time));
}

Micros sleep_for(Micros duration, uint32 wait_event) {
  // A latch counts in whole milliseconds, and so would oversleep a short tick's edge.
  constexpr Millis kLongestPlainSleep{2};
  const auto start = std::chrono::steady_clock::now();
  if (duration > kLongestPlainSleep) {
    WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
              std::chrono::floor<Millis>(duration).count(), wait_event);
    ResetLatch(MyLatch);
  } else {
    pgstat_report_wait_start(wait_event);
    pg_usleep(duration.count());
    pgstat_report_wait_end();
  }
  CHECK_FOR_INTERRUPTS();
  // Where the steady clock is frozen too, the sleeps must still add up to a caller's limit.
  const Micros slept = std::chrono::ceil<Micros>(std::chrono::steady_clock::now() - start);
  return slept > Micros{0} ? slept : duration;
}

}  // namespace snowflake
