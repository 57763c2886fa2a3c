// The units of time that the core works in. Each is its own type, so they can't be mixed up.
#pragma once

#include <chrono>
#include <compare>
#include <cstdint>

namespace snowflake {

using Millis = std::chrono::milliseconds;
using Micros = std::chrono::microseconds;

using UnixMs = std::chrono::sys_time<Millis>;
using UnixUs = std::chrono::sys_time<Micros>;

constexpr UnixMs unix_ms(int64_t count) {
  return UnixMs{Millis{count}};
}

constexpr int64_t count_of(UnixMs time) {
  return time.time_since_epoch().count();
}

// The value of an id's time field: whole ticks since its layout's epoch.
struct Tick {
  int64_t count;

  [[nodiscard]] constexpr Tick next() const { return {count + 1}; }
  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the 0 that <=> compares with
  constexpr auto operator<=>(const Tick&) const = default;
};

}  // namespace snowflake
