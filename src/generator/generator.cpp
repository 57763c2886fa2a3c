#include "generator/generator.h"

#include "core/layout_text.h"
#include "generator/reservation.h"
#include "generator/settings.h"
#include "generator/shared_state.h"
#include "server/clock.h"
#include "server/pause.h"

extern "C" {
#include <access/xact.h>
#include <tcop/utility.h>
}

namespace snowflake {
namespace {

constexpr const char* kCommand = "snowflake_id()";

struct Backend {
  SharedState* state = nullptr;
  BackendSlot* slot = nullptr;
  size_t lane = 0;
  int64_t last_id = -1;
  Reservation reservation;
};

Backend backend;

[[gnu::noinline]] void prepare() {
  PreventCommandIfReadOnly(kCommand);
  PreventCommandIfParallelMode(kCommand);
  if (backend.slot == nullptr) {
    backend.state = &shared_state();
    backend.slot = &claim_backend_slot();
  }
  backend.reservation.refresh();
}

// Takes a reading from before the lock was acquired, and returns one that is fit to use under it.
UnixMs note_reading(SharedState& state, UnixMs now) {
  if (now < state.last_reading) [[unlikely]] {
    // Most often another backend read the clock later but got the lock sooner.
    now = read_clock<Millis>();
    if (now < state.last_reading) ++state.totals.clock_regressions;
  }
  state.last_reading = now;
  return now;
}

[[noreturn]] void refuse(Micros behind, UnixMs resume_at, Micros slept) {
  SharedState& state = *backend.state;
  LWLockAcquire(&state.lock, LW_EXCLUSIVE);
  ++state.totals.refusals;
  LWLockRelease(&state.lock);

  using Seconds = std::chrono::duration<double>;
  ereport(
      ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
      errmsg("the clock is %.3f seconds behind the next Snowflake id",
             Seconds{std::chrono::ceil<Millis>(behind)}.count()),
      errdetail("Ids resume when the clock reads %s. This call has waited %.3f seconds, and "
                "snowflake.max_wait allows %.3f.",
                time_text(resume_at), Seconds{slept}.count(), Seconds{settings.max_wait()}.count()),
      errhint("If the clock is wrong now, correct it or raise snowflake.max_lead. If it was "
              "wrong earlier, as a superuser in this database run: SELECT snowflake_reset();"));
}

// Sleeps some or all of the way to `due`, and returns the call's total sleep.
[[gnu::noinline]] Micros wait_for_clock(UnixMs due, Micros slept) {
  const UnixUs now = read_clock<Micros>();
  const UnixMs resume_at = due - settings.max_lead();
  const Micros remaining = resume_at - now;
  if (remaining <= Micros{0}) return slept;
  if (slept + remaining > settings.max_wait()) refuse(due - now, resume_at, slept);

  if (slept == Micros{0}) {
    SharedState& state = *backend.state;
    LWLockAcquire(&state.lock, LW_EXCLUSIVE);
    ++state.totals.waits;
    ++backend.slot->waits;
    LWLockRelease(&state.lock);
  }
  // In slices, so that a corrected clock or a reset ends the wait early.
  constexpr Micros kSlice = Millis{100};
  return slept + sleep_for(std::min(remaining, kSlice));
}

[[noreturn]] void report_before_epoch(const Layout& layout, UnixMs now) {
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("the clock reads %s, before the epoch of layout \"%s\"", time_text(now),
                 format_layout(layout).data()),
          errhint("Correct the clock, or use a layout whose epoch is before %s.",
                  time_text(layout.epoch)));
}

[[noreturn]] void report_ran_out(const Layout& layout) {
  ereport(ERROR, errcode(ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED),
          errmsg("layout \"%s\" ran out of time at %s", format_layout(layout).data(),
                 time_text(layout.end())),
          errhint("Check the clock, or use a layout with more time bits or a later epoch."));
}

}  // namespace

[[gnu::flatten]] int64_t next_id(const Layout& layout, int32_t machine) {
  Reservation& reservation = backend.reservation;
  // A transaction can turn read-only after its first id.
  if (!reservation.is_fresh() || XactReadOnly) [[unlikely]] {
    prepare();
  }
  SharedState& state = *backend.state;

  for (Micros slept{0};;) {
    UnixMs now = read_clock<Millis>();
    LWLockAcquire(&state.lock, LW_EXCLUSIVE);
    if (state.written.nonce != reservation.nonce()) [[unlikely]] {
      LWLockRelease(&state.lock);
      reservation.refresh();
      continue;
    }
    now = note_reading(state, now);
    const Step step =
        state.lanes.step(layout, reservation.floor(), now, settings.max_lead(), backend.lane);

    if (step.verdict != Verdict::kIssue) [[unlikely]] {
      LWLockRelease(&state.lock);
      if (step.verdict == Verdict::kBeforeEpoch) report_before_epoch(layout, now);
      if (step.verdict == Verdict::kRanOut) report_ran_out(layout);
      slept = wait_for_clock(step.due, slept);
      continue;
    }

    const int64_t id = layout.compose({step.next.tick, machine, step.next.counter});
    backend.slot->last_id = id;
    ++backend.slot->ids_issued;
    ++state.totals.ids_issued;
    LWLockRelease(&state.lock);

    pause_point("id drawn");
    // The id leaves this function only once the mark on disk covers it.
    const UnixMs tick_start = layout.start_of(step.next.tick);
    const UnixMs tick_end = tick_start + Millis{layout.tick_ms};
    if (reservation.covers(tick_end) || reservation.extend(tick_start, tick_end)) [[likely]] {
      backend.last_id = id;
      return id;
    }
  }
}

std::optional<int64_t> last_id() {
  return backend.last_id < 0 ? std::nullopt : std::optional{backend.last_id};
}

}  // namespace snowflake
