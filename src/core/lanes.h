// The generator's memory: the latest position of each layout in use, in constant space.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "core/clock_rule.h"

namespace snowflake {

// Invariant: every tick that was ever used is either at or before the position of its layout's
// lane, or ends at or before floor_.
class Lanes {
 public:
  static constexpr size_t kCount = 64;

  // Applies the clock rule, and moves only if the verdict is kIssue. `floor` is the caller's own
  // lower bound, which then binds everyone. `hint` remembers the lane between calls.
  constexpr Step step(const Layout& layout, UnixMs floor, UnixMs now, Millis max_lead,
                      size_t& hint) {
    floor = std::max(floor, floor_);
    Position last = lanes_[hint].last;
    if (lanes_[hint].layout != layout) [[unlikely]] {
      hint = find(layout);
      const Lane& lane = lanes_[hint];
      last = lane.layout == layout ? lane.last : Position{};
      // Taking over a lane forgets it, so the floor must cover it. The clock rule then holds the
      // newcomer back until that lane's tick has ended.
      if (lane.layout != layout) floor = std::max(floor, lane.end());
    }

    const Step step = clock_rule(layout, last, floor, now, max_lead);
    if (step.verdict == Verdict::kIssue) {
      lanes_[hint] = {layout, step.next};
      floor_ = floor;
    }
    return step;
  }

  // The latest time that any id has or must have.
  [[nodiscard]] constexpr UnixMs latest() const {
    UnixMs latest = floor_;
    for (const Lane& lane : lanes_) latest = std::max(latest, lane.start());
    return latest;
  }

  // Adopts `floor`, then forgets all that lies beyond `horizon`. Up to there, all stays protected.
  constexpr void forget_future(UnixMs floor, UnixMs horizon) {
    floor_ = std::min(std::max(floor_, floor), horizon + Millis{1});
    for (Lane& lane : lanes_) {
      if (lane.start() <= horizon) continue;
      if (horizon < lane.layout.epoch) {
        lane = {};
      } else {
        lane.last = {lane.layout.tick_at(horizon), lane.layout.max_counter()};
      }
    }
  }

 private:
  struct Lane {
    Layout layout{};  // all zero while unused, which puts start() and end() in 1970
    Position last;

    [[nodiscard]] constexpr UnixMs start() const { return layout.start_of(last.tick); }
    [[nodiscard]] constexpr UnixMs end() const { return layout.start_of(last.tick.next()); }
  };

  // The layout's lane, or else the one whose tick ends first.
  [[nodiscard]] constexpr size_t find(const Layout& layout) const {
    size_t oldest = 0;
    for (size_t i = 0; i < kCount; ++i) {
      if (lanes_[i].layout == layout) return i;
      if (lanes_[i].end() < lanes_[oldest].end()) oldest = i;
    }
    return oldest;
  }

  UnixMs floor_{};
  std::array<Lane, kCount> lanes_{};
};

}  // namespace snowflake
