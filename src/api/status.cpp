// Watching the generator, and resetting it.
#include "api/function.h"
#include "generator/mark_sequence.h"
#include "generator/reset.h"
#include "generator/settings.h"
#include "generator/shared_state.h"
#include "server/clock.h"

extern "C" {
#include <catalog/pg_authid.h>
#include <utils/acl.h>
#include <utils/timestamp.h>
#include <utils/tuplestore.h>
}

namespace snowflake {
namespace {

std::optional<Datum> only_if(bool condition, Datum value) {
  return condition ? std::optional{value} : std::nullopt;
}

}  // namespace

SQL_FUNCTION(snowflake_get_status) {
  MarkSequence sequence;
  const Mark mark = sequence.read();
  sequence.close();

  SharedState& state = shared_state();
  LWLockAcquire(&state.lock, LW_SHARED);
  const Totals totals = state.totals;
  const UnixMs latest = std::max(state.lanes.latest(), state.wrote(mark) ? UnixMs{} : mark.until);
  LWLockRelease(&state.lock);

  return row_datum(
      fcinfo, only_if(settings.machine_id != Settings::kUnset, Int32GetDatum(settings.machine_id)),
      interval_datum(std::max(latest - read_clock<Millis>(), Millis{0})),
      only_if(mark.until != UnixMs{}, TimestampTzGetDatum(to_timestamp(mark.until))),
      Int64GetDatum(totals.ids_issued), Int64GetDatum(totals.waits),
      Int64GetDatum(totals.clock_regressions), Int64GetDatum(totals.refusals));
}

SQL_FUNCTION(snowflake_get_activity) {
  InitMaterializedSRF(fcinfo, 0);
  const auto& result = *reinterpret_cast<ReturnSetInfo*>(fcinfo->resultinfo);

  SharedState& state = shared_state();
  const std::span slots{static_cast<BackendSlot*>(palloc(state.slots().size_bytes())),
                        state.slots().size()};
  LWLockAcquire(&state.lock, LW_SHARED);
  std::ranges::copy(state.slots(), slots.begin());
  LWLockRelease(&state.lock);

  const bool sees_all = has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS);
  for (const BackendSlot& slot : slots) {
    if (slot.ids_issued == 0 && slot.waits == 0) continue;
    const bool visible = sees_all || has_privs_of_role(GetUserId(), slot.role);
    Columns row{Int32GetDatum(slot.pid),
                only_if(visible && slot.ids_issued > 0, Int64GetDatum(slot.last_id)),
                Int64GetDatum(slot.ids_issued), Int64GetDatum(slot.waits)};
    tuplestore_putvalues(result.setResult, result.setDesc, row.values.data(), row.nulls.data());
  }
  PG_RETURN_VOID();
}

SQL_FUNCTION(snowflake_reset) {
  if (!superuser()) {
    ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
            errmsg("must be superuser to run snowflake_reset()"));
  }
  forget_future();
  PG_RETURN_VOID();
}

}  // namespace snowflake
