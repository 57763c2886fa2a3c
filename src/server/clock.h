// Reading the clock, sleeping, and conversion to and from the server's timestamps.
#pragma once

#include <sys/time.h>

#include "core/time.h"
#include "server/postgres.h"

extern "C" {
#include <datatype/timestamp.h>
#include <utils/wait_event.h>
}

namespace snowflake {

inline constexpr UnixMs kPostgresEpoch = unix_ms(946'684'800'000);

template <typename Unit>
inline std::chrono::sys_time<Unit> read_clock() {
  timeval now;
  gettimeofday(&now, nullptr);
  constexpr uint32_t kMicrosPerUnit = Micros{Unit{1}}.count();
  return std::chrono::sys_time<Unit>{std::chrono::seconds{now.tv_sec} +
                                     Unit{static_cast<uint32_t>(now.tv_usec) / kMicrosPerUnit}};
}

// Rounds down. The infinities become times beyond every finite timestamp.
inline UnixMs to_unix_ms(TimestampTz time) {
  if (TIMESTAMP_IS_NOEND(time)) return UnixMs::max();
  return kPostgresEpoch + std::chrono::floor<Millis>(Micros{time});
}

// Infinity for a time past the last timestamp.
inline TimestampTz to_timestamp(UnixMs time) {
  if (time >= to_unix_ms(END_TIMESTAMP)) return DT_NOEND;
  return Micros{time - kPostgresEpoch}.count();
}

inline Datum interval_datum(Micros duration) {
  auto* interval = new (palloc(sizeof(Interval))) Interval{duration.count(), 0, 0};
  return PointerGetDatum(interval);
}

// For messages, in the session's time zone.
const char* timestamp_text(TimestampTz time);
const char* time_text(UnixMs time);

// Returns how long it slept, which a signal can cut short. Cancellation and timeouts raise errors.
Micros sleep_for(Micros duration, uint32 wait_event = PG_WAIT_EXTENSION);

}  // namespace snowflake
