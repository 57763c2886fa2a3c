#include "generator/settings.h"

#include "server/clock.h"

extern "C" {
#include <access/xact.h>
#include <postmaster/interrupt.h>
}

namespace snowflake {

void define_settings() {
  constexpr Settings kDefaults;
  // Without this, a library that is first loaded during a parallel plan loses its configured
  // values.
  constexpr int kFlags = GUC_ALLOW_IN_PARALLEL;
  DefineCustomIntVariable("snowflake.machine_id", "Sets this server's machine id.",
                          "Every server that writes needs its own. -1 means unset.",
                          &settings.machine_id, kDefaults.machine_id, Settings::kUnset, INT32_MAX,
                          PGC_SUSET, kFlags, nullptr, nullptr, nullptr);
  DefineCustomIntVariable("snowflake.max_lead",
                          "Sets how far an id's time may run ahead of the clock.",
                          "-1 means no limit.", &settings.max_lead_ms, kDefaults.max_lead_ms, -1,
                          INT32_MAX, PGC_SIGHUP, kFlags | GUC_UNIT_MS, nullptr, nullptr, nullptr);
  DefineCustomIntVariable("snowflake.max_wait", "Sets the longest sleep for the clock.",
                          "An id that would have to wait longer is refused.", &settings.max_wait_ms,
                          kDefaults.max_wait_ms, 0, INT32_MAX, PGC_SUSET, kFlags | GUC_UNIT_MS,
                          nullptr, nullptr, nullptr);
  MarkGUCPrefixReserved("snowflake");
}

void await_machine_id() {
  // pg_reload_conf() returns before the postmaster has passed the signal on, so a script that sets
  // the machine id and uses it at once can get here first.
  constexpr int kNaps = 20;
  constexpr Millis kNap{10};
  for (int nap = 0; nap < kNaps && ConfigReloadPending == 0; ++nap) sleep_for(kNap);
  if (ConfigReloadPending != 0 && !IsInParallelMode()) {
    // The flag stays set: a background worker's main loop may have more to do on a reload.
    ProcessConfigFile(PGC_SIGHUP);
  }
  if (settings.machine_id != Settings::kUnset) return;

  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("snowflake.machine_id is not set"),
          errdetail("Every server that writes needs a machine id that no other one has."),
          errhint("As a superuser, with your own number, run: LOAD 'snowflake'; "
                  "ALTER SYSTEM SET snowflake.machine_id = 1; SELECT pg_reload_conf();"));
}

}  // namespace snowflake
