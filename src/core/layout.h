// How the 63 bits of a Snowflake id are divided, and the arithmetic between ids and their fields.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <string_view>
#include <type_traits>

#include "core/time.h"

namespace snowflake {

inline constexpr int kMaxIdBits = 63;
inline constexpr int kMaxSmallFieldBits = 31;  // machine ids and counters are SQL integers
inline constexpr Millis kMaxTick{1000};
inline constexpr UnixMs kMinEpoch = unix_ms(-62'135'596'800'000);  // 0001-01-01
inline constexpr UnixMs kMaxEpoch = unix_ms(253'402'300'799'999);  // the end of 9999

struct IdFields {
  Tick tick;
  int32_t machine;
  int32_t counter;

  constexpr bool operator==(const IdFields&) const = default;
};

constexpr int64_t largest_in(int bits) {
  return static_cast<int64_t>((uint64_t{1} << bits) - 1);
}

// These 16 bytes are the stored form of the SQL type snowflake_layout: never rearrange them.
// Equal layouts have equal bytes.
struct Layout {
  UnixMs epoch;
  uint16_t tick_ms;
  uint8_t time_bits;
  uint8_t machine_bits;
  uint8_t counter_bits;
  uint8_t counter_first;  // 1 if the counter lies above the machine id; 0 if either has no bits
  uint16_t unused = 0;

  constexpr bool operator==(const Layout& other) const {
    using Words = std::array<uint64_t, 2>;
    const auto ours = std::bit_cast<Words>(*this);
    const auto theirs = std::bit_cast<Words>(other);
    return ours[0] == theirs[0] && ours[1] == theirs[1];
  }

  [[nodiscard]] constexpr int bits() const { return time_bits + machine_bits + counter_bits; }
  [[nodiscard]] constexpr int64_t max_id() const { return largest_in(bits()); }
  [[nodiscard]] constexpr Tick max_tick() const { return {largest_in(time_bits)}; }
  [[nodiscard]] constexpr int32_t max_machine() const {
    return static_cast<int32_t>(largest_in(machine_bits));
  }
  [[nodiscard]] constexpr int32_t max_counter() const {
    return static_cast<int32_t>(largest_in(counter_bits));
  }

  // The tick that holds `time`, which must not be before the epoch. It may exceed max_tick().
  [[nodiscard]] constexpr Tick tick_at(UnixMs time) const {
    return {(time - epoch).count() / tick_ms};
  }

  // When `tick` begins. Saturates at UnixMs::max(), which a very wide time field can pass.
  [[nodiscard]] constexpr UnixMs start_of(Tick tick) const {
    int64_t ms = 0;
    if (__builtin_mul_overflow(tick.count, int64_t{tick_ms}, &ms) ||
        __builtin_add_overflow(ms, count_of(epoch), &ms)) {
      return UnixMs::max();
    }
    return unix_ms(ms);
  }

  // The first moment that the time field can't hold.
  [[nodiscard]] constexpr UnixMs end() const {
    return time_bits == kMaxIdBits ? UnixMs::max() : start_of(max_tick().next());
  }

  // Every field must be in range.
  [[nodiscard]] constexpr int64_t compose(IdFields fields) const {
    return fields.tick.count << time_shift() | int64_t{fields.machine} << machine_shift() |
           int64_t{fields.counter} << counter_shift();
  }

  // `id` must be in 0..max_id().
  [[nodiscard]] constexpr IdFields decode(int64_t id) const {
    return {Tick{id >> time_shift()}, static_cast<int32_t>(id >> machine_shift() & max_machine()),
            static_cast<int32_t>(id >> counter_shift() & max_counter())};
  }

  // The lowest id of the tick that holds `time`, clamped so that it is always a usable bound.
  [[nodiscard]] constexpr int64_t floor(UnixMs time) const {
    if (time < epoch) return 0;
    if (time >= end()) return std::numeric_limits<int64_t>::max();
    return compose({tick_at(time), 0, 0});
  }

 private:
  [[nodiscard]] constexpr int time_shift() const { return machine_bits + counter_bits; }
  [[nodiscard]] constexpr int machine_shift() const {
    return counter_first != 0 ? 0 : counter_bits;
  }
  [[nodiscard]] constexpr int counter_shift() const {
    return counter_first != 0 ? machine_bits : 0;
  }
};

static_assert(sizeof(Layout) == 16 && std::has_unique_object_representations_v<Layout>);

struct Preset {
  std::string_view name;
  Layout layout;
};

// Dumps hold these names, so a preset never changes.
inline constexpr std::array kPresets{
    Preset{"default", {unix_ms(1'672'531'200'000), 1, 41, 10, 12, 0}},
    Preset{"js", {unix_ms(1'672'531'200'000), 1, 41, 5, 7, 0}},
    Preset{"twitter", {unix_ms(1'288'834'974'657), 1, 41, 10, 12, 0}},
    Preset{"discord", {unix_ms(1'420'070'400'000), 1, 41, 10, 12, 0}},
    Preset{"instagram", {unix_ms(1'314'220'021'721), 1, 40, 13, 10, 0}},
    Preset{"sonyflake", {unix_ms(1'409'529'600'000), 10, 39, 16, 8, 1}},
    Preset{"mastodon", {unix_ms(0), 1, 47, 0, 16, 0}},
    Preset{"redis", {unix_ms(0), 1, 41, 12, 10, 0}},
};

}  // namespace snowflake
