// The one rule that covers a spent counter, a clock that went back and a restart.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/layout.h"

namespace snowflake {

// The time and counter of a layout's latest id.
struct Position {
  Tick tick{-1};
  int32_t counter = 0;

  constexpr bool operator==(const Position&) const = default;
};

enum class Verdict : uint8_t { kIssue, kWait, kBeforeEpoch, kRanOut };

// Why an id has to wait.
enum class Hold : uint8_t { kClockBehind, kCounterSpent, kNoLane };

struct Step {
  Verdict verdict;
  Position next;  // for kIssue
  UnixMs due;     // for kWait: the time that the clock must come within max_lead of
  Hold hold = Hold::kClockBehind;
};

// What follows `last`. Ticks that end at or before `barrier` may have been used by someone else.
// An id may lead the clock by `max_lead` at most; Millis::max() is no limit.
constexpr Step clock_rule(const Layout& layout, Position last, UnixMs barrier, UnixMs now,
                          Millis max_lead) {
  if (now < layout.epoch) return {Verdict::kBeforeEpoch, last, now};

  const UnixMs from = std::max(now, barrier);
  Position next = last;
  if (from >= layout.start_of(last.tick.next())) [[unlikely]] {
    next = {layout.tick_at(from), 0};
  } else if (last.counter == layout.max_counter()) [[unlikely]] {
    next = {last.tick.next(), 0};
  } else {
    ++next.counter;
  }

  const UnixMs due = std::max(layout.start_of(next.tick), barrier);
  if (due - now > max_lead) {
    const bool was_in_time = std::max(layout.start_of(last.tick), barrier) - now <= max_lead;
    return {Verdict::kWait, next, due, was_in_time ? Hold::kCounterSpent : Hold::kClockBehind};
  }
  if (next.tick > layout.max_tick()) return {Verdict::kRanOut, next, due};
  return {Verdict::kIssue, next, due};
}

}  // namespace snowflake
