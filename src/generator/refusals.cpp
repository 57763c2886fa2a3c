#include "generator/refusals.h"

#include "core/layout_text.h"
#include "generator/settings.h"
#include "server/clock.h"

namespace snowflake {
namespace {

using Seconds = std::chrono::duration<double>;

bool has_moved_since(UnixUs reading) {
  pg_usleep(10);
  return read_clock<Micros>() > reading;
}

}  // namespace

void report_long_wait(const Layout& layout, const Step& step, UnixUs now, Micros slept) {
  const char* detail = psprintf(
      "Ids resume when the clock reads %s. This call has waited %.3f seconds, and "
      "snowflake.max_wait allows %.3f.",
      time_text(step.due - settings.max_lead()), Seconds{slept}.count(),
      Seconds{settings.max_wait()}.count());

  // A clock that stands still uses up a tick too.
  if (step.hold == Hold::kClockBehind || !has_moved_since(now)) {
    ereport(
        ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
        errmsg("the clock is %.3f seconds behind the next Snowflake id",
               Seconds{std::chrono::ceil<Millis>(step.due - now)}.count()),
        errdetail("%s", detail),
        errhint("If the clock is wrong now, correct it or raise snowflake.max_lead. If it was "
                "wrong earlier, as a superuser in this database run: SELECT snowflake_reset();"));
  }
  if (step.hold == Hold::kNoLane) {
    ereport(
        ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
        errmsg("too many layouts are in use to add layout \"%s\"", format_layout(layout).data()),
        errdetail("%s", detail), errhint("Use fewer layouts at once, or shorter ticks."));
  }
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("layout \"%s\" is at its capacity of %lld ids in %d ms",
                 format_layout(layout).data(), layout.max_counter() + 1LL, layout.tick_ms),
          errdetail("%s", detail),
          errhint("Make ids more slowly, use a layout with more counter bits, or raise "
                  "snowflake.max_lead or snowflake.max_wait."));
}

void report_before_epoch(const Layout& layout, UnixMs now) {
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("the clock reads %s, before the epoch of layout \"%s\"", time_text(now),
                 format_layout(layout).data()),
          errhint("Correct the clock, or use a layout whose epoch is before %s.",
                  time_text(layout.epoch)));
}

void report_ran_out(const Layout& layout) {
  ereport(ERROR, errcode(ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED),
          errmsg("layout \"%s\" ran out of time at %s", format_layout(layout).data(),
                 time_text(layout.end())),
          errhint("Check the clock, or use a layout with more time bits or a later epoch."));
}

}  // namespace snowflake
