// What this backend knows of the database's mark, and how it raises it.
#pragma once

#include "generator/mark_sequence.h"
#include "server/invalidation.h"

namespace snowflake {

// Kept for one transaction at most, and never in shared memory: a rollback, DROP EXTENSION, a
// restore or a copied template can each put another mark in its place.
class Reservation {
 public:
  [[nodiscard]] bool is_fresh() const { return generation_ == cache_generation; }

  // The lifetime of shared memory that this was judged by. snowflake_reset() starts another.
  [[nodiscard]] int32_t nonce() const { return nonce_; }

  // A mark from another lifetime may hide ids that the lanes don't know of, so it is a floor.
  [[nodiscard]] UnixMs floor() const { return floor_; }

  // A mark from this lifetime makes the ticks before it safe to hand out.
  [[nodiscard]] bool covers(UnixMs tick_end) const { return tick_end <= covered_; }

  void refresh();

  // Makes the mark cover a tick. False if a reset or a restore came between, so that the id which
  // was taken from that tick must be dropped.
  [[nodiscard]] bool extend(UnixMs tick_start, UnixMs tick_end);

 private:
  // Returns whether the mark is from this lifetime.
  bool load(const MarkSequence& sequence);

  uint64_t generation_ = 0;
  int32_t nonce_ = 0;
  UnixMs floor_{};
  UnixMs covered_{};
};

}  // namespace snowflake
