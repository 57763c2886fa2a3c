#include "core/clock_rule.h"

#include <gtest/gtest.h>

#include <vector>

namespace snowflake {
namespace {

// Ticks of 10 ms from time 1000 to 3560, with counters 0 to 3.
constexpr Layout kSmall{unix_ms(1000), 10, 8, 0, 2, 0};
constexpr int64_t kNoLimit = Millis::max().count();

struct Case {
  const char* what;
  Position last;
  int64_t barrier;
  int64_t now;
  int64_t max_lead;
  Verdict verdict;
  Position next;
  int64_t due;
};

TEST(ClockRule, FollowsItsTable) {
  using enum Verdict;
  const std::vector<Case> cases{
      {"the first id", {}, 0, 1055, 0, kIssue, {{5}, 0}, 1050},
      {"the epoch itself", {}, 0, 1000, 0, kIssue, {{0}, 0}, 1000},
      {"the same tick", {{5}, 0}, 0, 1059, 0, kIssue, {{5}, 1}, 1050},
      {"a new tick", {{5}, 2}, 0, 1060, 0, kIssue, {{6}, 0}, 1060},
      {"a spent counter", {{5}, 3}, 0, 1055, 0, kWait, {{6}, 0}, 1060},
      {"a spent counter, too little lead", {{5}, 3}, 0, 1055, 4, kWait, {{6}, 0}, 1060},
      {"a spent counter, enough lead", {{5}, 3}, 0, 1055, 5, kIssue, {{6}, 0}, 1060},
      {"the clock went back", {{5}, 0}, 0, 1020, 0, kWait, {{5}, 1}, 1050},
      {"the clock went back, no limit", {{5}, 0}, 0, 1020, kNoLimit, kIssue, {{5}, 1}, 1050},
      {"a restart", {}, 1205, 1055, 0, kWait, {{20}, 0}, 1205},
      {"a restart, no limit", {}, 1200, 1055, kNoLimit, kIssue, {{20}, 0}, 1200},
      {"a barrier above the lane", {{5}, 0}, 1060, 1055, kNoLimit, kIssue, {{6}, 0}, 1060},
      {"a barrier that has passed", {{5}, 0}, 1050, 1055, 0, kIssue, {{5}, 1}, 1050},
      {"before the epoch", {}, 0, 999, kNoLimit, kBeforeEpoch, {}, 999},
      {"the last id", {{255}, 2}, 0, 3559, 0, kIssue, {{255}, 3}, 3550},
      {"past the end", {}, 0, 3560, 0, kRanOut, {{256}, 0}, 3560},
      {"led past the end", {{255}, 3}, 0, 1000, kNoLimit, kRanOut, {{256}, 0}, 3560},
      {"a barrier past the end is the clock's fault", {}, 9000, 1000, 0, kWait, {{800}, 0}, 9000},
  };
  for (const Case& c : cases) {
    const Step step =
        clock_rule(kSmall, c.last, unix_ms(c.barrier), unix_ms(c.now), Millis{c.max_lead});
    EXPECT_EQ(step.verdict, c.verdict) << c.what;
    EXPECT_EQ(step.next, c.next) << c.what;
    EXPECT_EQ(count_of(step.due), c.due) << c.what;
  }
}

}  // namespace
}  // namespace snowflake
