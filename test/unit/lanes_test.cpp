#include "core/lanes.h"

#include <gtest/gtest.h>

#include <vector>

#include "support.h"

namespace snowflake {
namespace {

class LanesTest : public testing::Test {
 protected:
  static constexpr int64_t kStart = 1'000'000'000;

  static Layout layout_number(size_t n, uint16_t tick_ms = 1) {
    return {unix_ms(static_cast<int64_t>(n)), tick_ms, 41, 0, 2, 0};
  }

  Step step(const Layout& layout, int64_t now, Millis max_lead = Millis{0}, int64_t barrier = 0) {
    return lanes.step(layout, unix_ms(barrier), unix_ms(now), max_lead, caller);
  }

  Lanes lanes;
  Lanes::Owners owners{};
  Lanes::Caller caller{&owners, 1};
};

TEST_F(LanesTest, IdsRiseWhateverTheClockAndLayoutsDo) {
  Dice dice;
  std::vector<int64_t> last(3 * Lanes::kCount, -1);
  int64_t now = kStart;
  int issued = 0;
  for (int i = 0; i < 200'000; ++i) {
    now += dice() % 500 == 0 ? dice.between(-300, 300) : dice.between(0, 2);
    const size_t n = dice() % (dice() % 2 == 0 ? 3 : last.size());
    const Layout layout = layout_number(n, static_cast<uint16_t>(1 + n % 5 * 7));
    caller.role = static_cast<uint32_t>(dice.between(1, 9));
    const Millis max_lead{dice() % 4 == 0 ? dice.between(0, 400) : 0};

    // A reset does no harm while nothing lies ahead of the clock.
    if (lanes.latest() <= unix_ms(now) && dice() % 100 == 0) lanes.forget_future({}, unix_ms(now));

    const Step result = step(layout, now, max_lead);
    if (result.verdict != Verdict::kIssue) continue;
    const int64_t id = layout.compose({result.next.tick, 0, result.next.counter});
    ASSERT_GT(id, last[n]);
    ASSERT_LE(layout.start_of(result.next.tick) - unix_ms(now), max_lead);
    last[n] = id;
    ++issued;
  }
  EXPECT_GT(issued, 50'000);
}

TEST_F(LanesTest, TheShortcutDoesOnlyWhatAStepWould) {
  Dice dice;
  Lanes::KnownTick known;
  int64_t now = kStart;
  int shortcuts = 0;
  for (int i = 0; i < 200'000; ++i) {
    now += dice.between(-2, 3) / 2;
    const Millis max_lead{dice.between(0, 1) * dice.between(0, 20)};
    if (dice() % 50 == 0) step(layout_number(5), now, max_lead, now + dice.between(-5, 5));

    Lanes before = lanes;
    Lanes::Caller same = caller;
    if (const int32_t counter = lanes.count_on(known, unix_ms(now), max_lead, caller.lane)) {
      const Step expected = before.step(known.layout, {}, unix_ms(now), max_lead, same);
      ASSERT_EQ(expected.verdict, Verdict::kIssue);
      ASSERT_EQ(expected.next, (Position{known.tick, counter}));
      ++shortcuts;
      continue;
    }
    const size_t n = dice() % 2;
    const Layout layout = layout_number(n, static_cast<uint16_t>(1 + 6 * n));
    const Step result = step(layout, now, max_lead);
    if (result.verdict == Verdict::kIssue) known = Lanes::KnownTick::of(layout, result.next.tick);
  }
  EXPECT_GT(shortcuts, 10'000);
}

TEST_F(LanesTest, ASpentLayoutDoesNotStallAnother) {
  for (int i = 0; i < 4; ++i) step(layout_number(0, 1000), kStart);
  EXPECT_EQ(step(layout_number(0, 1000), kStart).verdict, Verdict::kWait);
  EXPECT_EQ(step(layout_number(1), kStart).verdict, Verdict::kIssue);
}

TEST_F(LanesTest, ALaneIsReusedOnlyAfterItsTick) {
  for (size_t n = 0; n < Lanes::kCount / 2; ++n) {
    ASSERT_EQ(step(layout_number(n), kStart).verdict, Verdict::kIssue);
  }
  EXPECT_EQ(step(layout_number(Lanes::kCount), kStart).hold, Hold::kNoLane);
  EXPECT_EQ(step(layout_number(Lanes::kCount), kStart + 1).verdict, Verdict::kIssue);
  EXPECT_EQ(step(layout_number(0), kStart).verdict, Verdict::kWait);
}

TEST_F(LanesTest, RolesThatRunThroughLayoutsNeverDelayAnother) {
  Dice dice;
  for (int64_t now = kStart; now < kStart + 5000; ++now) {
    for (int greedy = 0; greedy < 20; ++greedy) {
      caller.role = static_cast<uint32_t>(dice.between(2, 4));
      step(layout_number(static_cast<size_t>(dice.between(10, 300)), 1000), now);
    }
    if (dice() % 10 != 0) continue;
    caller.role = 1;
    for (size_t n = 0; n < 3; ++n) ASSERT_EQ(step(layout_number(n), now).verdict, Verdict::kIssue);
  }
}

TEST_F(LanesTest, AWaitNamesItsCause) {
  for (int i = 0; i < 4; ++i) step(layout_number(0), kStart);
  EXPECT_EQ(step(layout_number(0), kStart).hold, Hold::kCounterSpent);
  EXPECT_EQ(step(layout_number(0), kStart - 1).hold, Hold::kClockBehind);
  EXPECT_EQ(step(layout_number(1), kStart, Millis{0}, kStart + 1).hold, Hold::kClockBehind);
}

TEST_F(LanesTest, ARefusedBarrierBindsNoOne) {
  EXPECT_EQ(step(layout_number(0), kStart, Millis{0}, 2 * kStart).verdict, Verdict::kWait);
  EXPECT_EQ(step(layout_number(0), kStart).verdict, Verdict::kIssue);
}

TEST_F(LanesTest, AnAcceptedBarrierBindsEveryLayout) {
  step(layout_number(0), kStart, Millis{0}, kStart);
  EXPECT_EQ(step(layout_number(1), kStart - 1).verdict, Verdict::kWait);
}

TEST_F(LanesTest, AResetForgetsTheFutureButNotThePresent) {
  const Layout future_epoch = layout_number(kStart + 5000);
  step(layout_number(0, 1000), 2 * kStart);
  step(future_epoch, 2 * kStart);
  lanes.forget_future({}, unix_ms(kStart));
  EXPECT_EQ(lanes.latest(), unix_ms(kStart));
  EXPECT_EQ(step(layout_number(0, 1000), kStart + 999).verdict, Verdict::kWait);
  EXPECT_EQ(step(layout_number(0, 1000), kStart + 1000).verdict, Verdict::kIssue);
}

}  // namespace
}  // namespace snowflake
