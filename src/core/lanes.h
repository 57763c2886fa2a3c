// The generator's memory: the latest position of each layout in use, in constant space.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "core/clock_rule.h"

namespace snowflake {

// Invariant: every tick that was ever used is either at or before the position of its layout's
// lane, or ends at or before barrier_.
class Lanes {
 public:
  static constexpr size_t kCount = 64;

  // For each lane, the role that brought its layout in.
  using Owners = std::array<uint32_t, kCount>;

  struct Caller {
    Owners* owners;
    uint32_t role;
    size_t lane = 0;  // remembered between calls
  };

  // Applies the clock rule, and moves only if the verdict is kIssue. `barrier` is the caller's own
  // lower bound, which then binds everyone.
  constexpr Step step(const Layout& layout, UnixMs barrier, UnixMs now, Millis max_lead,
                      Caller& caller) {
    barrier = std::max(barrier, barrier_);
    if (lanes_[caller.lane].layout != layout) [[unlikely]] {
      caller.lane = find(layout, now, max_lead, caller);
      if (lanes_[caller.lane].layout != layout) {
        return take_over(layout, barrier, now, max_lead, caller);
      }
    }
    Lane& lane = lanes_[caller.lane];
    const Step step = clock_rule(layout, lane.last, barrier, now, max_lead);
    if (step.verdict == Verdict::kIssue) {
      lane.last = step.next;
      barrier_ = barrier;
    }
    return step;
  }

  // A tick that a caller has had an id from, with its bounds worked out.
  struct KnownTick {
    Layout layout{};
    Tick tick{};
    UnixMs start{};
    UnixMs end{};

    static constexpr KnownTick of(const Layout& layout, Tick tick) {
      return {layout, tick, layout.start_of(tick), layout.start_of(tick.next())};
    }
  };

  // A shortcut for a caller without a barrier, which takes the next counter of a known tick if that
  // is just what step() would do. Returns the counter, or 0.
  constexpr int32_t count_on(const KnownTick& known, UnixMs now, Millis max_lead, size_t lane) {
    Position& last = lanes_[lane].last;
    const bool goes_on = lanes_[lane].layout == known.layout && last.tick == known.tick &&
                         last.counter < known.layout.max_counter() && barrier_ <= known.start &&
                         now < known.end && known.start - now <= max_lead &&
                         now >= known.layout.epoch;
    return goes_on ? ++last.counter : 0;
  }

  // The latest time that any id has or must have.
  [[nodiscard]] constexpr UnixMs latest() const {
    UnixMs latest = barrier_;
    for (const Lane& lane : lanes_) latest = std::max(latest, lane.start());
    return latest;
  }

  // Adopts `barrier`, then forgets all that lies beyond `horizon`. Up to there, all stays
  // protected.
  constexpr void forget_future(UnixMs barrier, UnixMs horizon) {
    barrier_ = std::min(std::max(barrier_, barrier), horizon + Millis{1});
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

  // The layout's lane, or else one to take over. A role gets another's lane only while it has fewer
  // than are free, and otherwise waits for one of its own. So it never has more than half, and a
  // role that runs through many layouts leaves lanes that the others can have at once.
  [[nodiscard]] constexpr size_t find(const Layout& layout, UnixMs now, Millis max_lead,
                                      const Caller& caller) const {
    const auto* found = std::ranges::find(lanes_, layout, &Lane::layout);
    if (found != lanes_.end()) return static_cast<size_t>(found - lanes_.begin());

    size_t owned = 0;
    size_t free = 0;
    size_t oldest_own = kCount;
    size_t oldest_other = kCount;
    for (size_t i = 0; i < kCount; ++i) {
      const bool is_own = (*caller.owners)[i] == caller.role;
      if (is_own) ++owned;
      if (!is_own && lanes_[i].end() - now <= max_lead) ++free;
      size_t& oldest = is_own ? oldest_own : oldest_other;
      if (oldest == kCount || lanes_[i].end() < lanes_[oldest].end()) oldest = i;
    }
    return owned == 0 || owned < free ? oldest_other : oldest_own;
  }

  // Taking over a lane forgets it, so the barrier must cover it. The clock rule then holds the
  // newcomer back until that lane's tick has ended.
  constexpr Step take_over(const Layout& layout, UnixMs barrier, UnixMs now, Millis max_lead,
                           const Caller& caller) {
    Lane& lane = lanes_[caller.lane];
    Step step = clock_rule(layout, {}, std::max(barrier, lane.end()), now, max_lead);
    if (step.verdict == Verdict::kIssue) {
      barrier_ = std::max(barrier, lane.end());
      lane = {layout, step.next};
      (*caller.owners)[caller.lane] = caller.role;
    } else if (std::max(barrier, lane.start()) - now <= max_lead) {
      step.hold = Hold::kNoLane;
    }
    return step;
  }

  UnixMs barrier_{};
  std::array<Lane, kCount> lanes_{};
};

}  // namespace snowflake
