// Widening while clients work.
#include "api/function.h"
#include "online/call.h"
#include "online/change_log.h"
#include "server/tree.h"

extern "C" {
#include <tcop/utility.h>
}

namespace snowflake {

SQL_FUNCTION(snowflake_widen_online) {
  if (castNode(CallContext, fcinfo->context)->atomic) {
    ereport(ERROR, errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
            errmsg("snowflake_widen_online() cannot run inside a transaction block"),
            errhint("It commits as it goes. Send the CALL by itself, with autocommit on."));
  }
  PreventCommandIfReadOnly("snowflake_widen_online()");
  if (!PG_ARGISNULL(0)) online::widen(PG_GETARG_DATUM(0), nullable_arg(fcinfo, 1));
  PG_RETURN_VOID();
}

SQL_FUNCTION(snowflake_log_change) {
  if (!CALLED_AS_TRIGGER(fcinfo)) {
    ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
            errmsg("this function is only for triggers"));
  }
  online::log_change(*NODE_AS(TriggerData, fcinfo->context));
  return Datum{0};  // no row
}

}  // namespace snowflake
