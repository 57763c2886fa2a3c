#include "generator/reservation.h"

#include "generator/shared_state.h"

namespace snowflake {

bool Reservation::load(const MarkSequence& sequence) {
  const uint64_t generation = cache_generation;
  SharedState& state = shared_state();
  // The nonce is taken before the mark is read. If a reset comes between, the nonce is out of date
  // and the generator asks again.
  LWLockAcquire(&state.lock, LW_SHARED);
  const int32_t nonce = state.written.nonce;
  LWLockRelease(&state.lock);

  const Mark mark = sequence.read();
  LWLockAcquire(&state.lock, LW_SHARED);
  const bool ours = state.wrote(mark);
  LWLockRelease(&state.lock);

  generation_ = generation;
  nonce_ = nonce;
  floor_ = ours ? UnixMs{} : mark.until;
  covered_ = ours ? mark.until : UnixMs{};
  return ours;
}

void Reservation::refresh() {
  MarkSequence sequence;
  if (!load(sequence)) {
    // A reset may have drawn its nonce and not yet lowered the mark.
    sequence.lock();
    load(sequence);
  }
  sequence.close();
}

bool Reservation::extend(UnixMs tick_start, UnixMs tick_end) {
  const Reservation before = *this;
  MarkSequence sequence;
  sequence.lock();
  load(sequence);
  bool valid = nonce_ == before.nonce_ && floor_ <= before.floor_;

  if (valid && !covers(tick_end)) {
    const Mark mark{tick_start + Mark::kReserve, nonce_};
    SharedState& state = shared_state();
    LWLockAcquire(&state.lock, LW_EXCLUSIVE);
    valid = state.written.nonce == nonce_;
    if (valid) state.written.until = std::max(state.written.until, mark.until);
    LWLockRelease(&state.lock);
    if (valid) {
      sequence.write(mark);
      floor_ = {};
      covered_ = mark.until;
    }
  }
  sequence.close();
  return valid;
}

}  // namespace snowflake
