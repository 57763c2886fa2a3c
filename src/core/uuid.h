// UUIDs of versions 4 and 7 (RFC 9562).
//
// A version 7 UUID is built from a 64-bit stamp and 58 random bits. The stamp is 48 bits of Unix
// milliseconds and 16 bits of fraction, which double as a counter when the clock doesn't advance.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "core/time.h"

namespace snowflake {

// The 128 bits as a number, which sorts as the UUID does.
using Uuid = unsigned __int128;

inline constexpr int kStampFractionBits = 16;
inline constexpr UnixMs kUuid7End = unix_ms(int64_t{1} << 48);

constexpr bool fits_uuid7(UnixMs time) {
  return time >= UnixMs{} && time < kUuid7End;
}

// `time` must fit.
constexpr uint64_t stamp_at(UnixUs time) {
  const auto micros = static_cast<uint64_t>(time.time_since_epoch().count());
  return (micros / 1000) << kStampFractionBits | ((micros % 1000) << kStampFractionBits) / 1000;
}

constexpr UnixMs time_of_stamp(uint64_t stamp) {
  return unix_ms(static_cast<int64_t>(stamp >> kStampFractionBits));
}

constexpr uint64_t next_stamp(uint64_t last, UnixUs now) {
  return std::max(last + 1, stamp_at(now));
}

// Overwrites the version and variant bits of two halves.
constexpr Uuid make_uuid(uint64_t version, uint64_t high, uint64_t low) {
  high = (high & ~uint64_t{0xf000}) | version << 12;
  low = (low & ~uint64_t{0} >> 2) | uint64_t{1} << 63;
  return Uuid{high} << 64 | low;
}

constexpr Uuid make_uuid4(uint64_t random_high, uint64_t random_low) {
  return make_uuid(4, random_high, random_low);
}

constexpr Uuid make_uuid7(uint64_t stamp, uint64_t random) {
  // Twelve bits of the fraction follow the version, and its last four follow the variant.
  return make_uuid(7, (stamp & ~uint64_t{0xffff}) | (stamp & 0xffff) >> 4,
                   (stamp & 0xf) << 58 | random >> 6);
}

constexpr std::optional<UnixMs> uuid7_time(Uuid id) {
  if ((id >> 76 & 0xf) != 7 || (id >> 62 & 3) != 2) return std::nullopt;
  return unix_ms(static_cast<int64_t>(id >> 80));
}

// The lowest version 7 UUID of a millisecond; the nil or the max UUID outside their range.
constexpr Uuid uuid7_floor(UnixMs time) {
  if (time < UnixMs{}) return 0;
  if (time >= kUuid7End) return ~Uuid{0};
  return make_uuid7(stamp_at(time), 0);
}

}  // namespace snowflake
