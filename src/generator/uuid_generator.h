// Makes version 7 UUIDs that increase across all backends.
#pragma once

#include "core/uuid.h"
#include "generator/shared_state.h"
#include "server/clock.h"
#include "server/random.h"

namespace snowflake {

inline Uuid next_uuid7() {
  pg_atomic_uint64* shared = &shared_state().uuid_stamp;
  // Linux keeps its clock within 1970 to 2262, which a stamp holds.
  const UnixUs now = read_clock<Micros>();
  uint64 last = pg_atomic_read_u64(shared);
  uint64 stamp = 0;
  do {
    stamp = next_stamp(last, now);
  } while (!pg_atomic_compare_exchange_u64(shared, &last, stamp));
  return make_uuid7(stamp, random_word());
}

// Brings the stamp back if it lies in a later millisecond than the clock.
inline void forget_future_uuids() {
  pg_atomic_uint64* shared = &shared_state().uuid_stamp;
  // The clock is read after the stamp, so that a healthy stamp never seems to be ahead.
  for (uint64 last = pg_atomic_read_u64(shared);;) {
    const UnixMs now = read_clock<Millis>();
    if (time_of_stamp(last) <= now) return;
    if (pg_atomic_compare_exchange_u64(shared, &last, stamp_at(now + Millis{1}))) return;
  }
}

}  // namespace snowflake
