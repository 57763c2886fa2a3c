#include "core/uuid.h"

#include <gtest/gtest.h>

#include "support.h"

namespace snowflake {
namespace {

TEST(Uuid, Version7RisesWhateverTheClockDoes) {
  Dice dice;
  UnixUs now = kDefault.epoch;
  uint64_t stamp = 0;
  Uuid last = 0;
  for (int i = 0; i < 300'000; ++i) {
    // The clock stands still at first, for long enough to carry into the milliseconds.
    if (i > 100'000) now += Micros{dice.between(-5, 6)};
    stamp = next_stamp(stamp, now);
    const Uuid id = make_uuid7(stamp, dice());
    ASSERT_GT(id, last);
    last = id;
  }
}

TEST(Uuid, Version7KeepsItsTimeAndLiesBetweenFloors) {
  Dice dice;
  for (int i = 0; i < 100'000; ++i) {
    const UnixMs time = unix_ms(dice.between(0, count_of(kUuid7End) - 1));
    const Uuid id = make_uuid7(stamp_at(time + Micros{dice.between(0, 999)}), dice());
    ASSERT_EQ(uuid7_time(id), time);
    ASSERT_GE(id, uuid7_floor(time));
    ASSERT_LT(id, uuid7_floor(time + Millis{1}));
  }
}

TEST(Uuid, Version7Has58RandomBits) {
  EXPECT_EQ(make_uuid7(0, UINT64_MAX) ^ make_uuid7(0, 0), (Uuid{1} << 58) - 1);
}

TEST(Uuid, Version4SetsOnlyVersionAndVariant) {
  EXPECT_EQ(make_uuid4(0, 0), Uuid{0x4000} << 64 | 0x8000'0000'0000'0000);
  EXPECT_EQ(~make_uuid4(UINT64_MAX, UINT64_MAX), Uuid{0xb000} << 64 | 0x4000'0000'0000'0000);
  EXPECT_EQ(uuid7_time(make_uuid4(1, 2)), std::nullopt);
}

}  // namespace
}  // namespace snowflake
