// UUIDs of versions 4 and 7.
#include "api/function.h"
#include "generator/uuid_generator.h"

extern "C" {
#include <utils/timestamp.h>
}

namespace snowflake {

SQL_FUNCTION(snowflake_uuid7) {
  return uuid_datum(next_uuid7());
}

SQL_FUNCTION(snowflake_uuid4) {
  return uuid_datum(make_uuid4(random_word(), random_word()));
}

SQL_FUNCTION(snowflake_uuid7_at) {
  const TimestampTz at = PG_GETARG_TIMESTAMPTZ(0);
  if (!fits_uuid7(to_unix_ms(at))) {
    ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
            errmsg("time %s does not fit a version 7 UUID", timestamp_text(at)),
            errhint("Use a time from %s to before %s.", time_text(UnixMs{}), time_text(kUuid7End)));
  }
  return uuid_datum(make_uuid7(stamp_at(kPostgresEpoch + Micros{at}), random_word()));
}

SQL_FUNCTION(snowflake_uuid7_time) {
  const std::optional<UnixMs> time = uuid7_time(uuid_arg(fcinfo, 0));
  if (!time) PG_RETURN_NULL();
  PG_RETURN_TIMESTAMPTZ(to_timestamp(*time));
}

SQL_FUNCTION(snowflake_uuid7_floor) {
  return uuid_datum(uuid7_floor(to_unix_ms(PG_GETARG_TIMESTAMPTZ(0))));
}

}  // namespace snowflake
