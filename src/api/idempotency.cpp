// Idempotency keys.
#include "api/function.h"
#include "idempotency/idempotency_store.h"
#include "server/clock.h"

extern "C" {
#include <storage/lmgr.h>
#include <tcop/utility.h>
#include <utils/timestamp.h>
}

namespace snowflake {
namespace {

// Scope and key together must fit a B-tree entry.
constexpr size_t kMaxKeyBytes = 1024;

Datum required_arg(FunctionCallInfo fcinfo, int n, const char* name) {
  if (PG_ARGISNULL(n)) {
    ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
            errmsg("idempotency %s must not be null", name));
  }
  return PG_GETARG_DATUM(n);
}

std::string_view key_part_arg(FunctionCallInfo fcinfo, int n, const char* name) {
  const std::string_view part = view_of(required_arg(fcinfo, n, name));
  if (part.size() > kMaxKeyBytes) {
    ereport(ERROR, errcode(ERRCODE_STRING_DATA_RIGHT_TRUNCATION),
            errmsg("idempotency %s \"%s\" is too long", name, excerpt(part)),
            errdetail("It has %zu bytes, and the limit is %zu.", part.size(), kMaxKeyBytes),
            errhint("Pass a hash of it."));
  }
  return part;
}

// The arguments (scope, key).
IdempotencyKey key_arg(FunctionCallInfo fcinfo) {
  const IdempotencyKey key{key_part_arg(fcinfo, 0, "scope"), key_part_arg(fcinfo, 1, "key")};
  if (key.key.empty()) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("idempotency key must not be empty"));
  }
  return key;
}

// `now` plus an interval argument.
TimestampTz deadline_arg(FunctionCallInfo fcinfo, int n, const char* name, TimestampTz now) {
  const Datum interval = required_arg(fcinfo, n, name);
  const TimestampTz deadline = DatumGetTimestampTz(
      DirectFunctionCall2(timestamptz_pl_interval, TimestampTzGetDatum(now), interval));
  if (deadline < now) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("idempotency %s must not be negative, but is %s", name,
                   DatumGetCString(DirectFunctionCall1(interval_out, interval))));
  }
  return deadline;
}

bool same_json(std::optional<Datum> left, std::optional<Datum> right) {
  if (!left || !right) return left.has_value() == right.has_value();
  return DatumGetBool(DirectFunctionCall2(jsonb_eq, *left, *right));
}

const IdempotencyRecord* unexpired(const IdempotencyState& state, TimestampTz now) {
  return state.record && state.record->expires_at > now ? &*state.record : nullptr;
}

bool is_held(const IdempotencyState& state, TimestampTz now) {
  const IdempotencyRecord* record = unexpired(state, now);
  return state.is_busy() || (record != nullptr && record->leased_until > now);
}

// Tokens are Unix microseconds, so they rise even where a key's record was purged or rolled back,
// and JavaScript reads them exactly.
int64_t next_token(const IdempotencyState& state, TimestampTz now) {
  const int64_t from_clock = (kPostgresEpoch + Micros{now}).time_since_epoch().count();
  return state.record ? std::max(from_clock, state.record->token + 1) : from_clock;
}

void complete(IdempotencyStore& store, IdempotencyKey key, const IdempotencyState& state,
              int64_t token, std::optional<Datum> response) {
  std::optional<IdempotencyRecord> record = state.record;
  if (!record || record->token != token) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("token %lld does not hold idempotency key \"%s\" in scope \"%s\"",
                   static_cast<long long>(token), excerpt(key.key), excerpt(key.scope)),
            errdetail("%s", record ? "Another claim has the key." : "The key is not stored."),
            errhint("Roll this work back and claim the key again."));
  }
  if (!record->is_done()) {
    record->leased_until.reset();
    record->response = response;
    store.write(key, state, *record);
  } else if (!same_json(record->response, response)) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("idempotency key \"%s\" in scope \"%s\" already has another response",
                   excerpt(key.key), excerpt(key.scope)));
  }
}

}  // namespace

SQL_FUNCTION(snowflake_idempotency_claim) {
  PreventCommandIfReadOnly("idempotency_claim()");
  const IdempotencyKey key = key_arg(fcinfo);
  const std::optional<Datum> request = nullable_arg(fcinfo, 2);
  IdempotencyStore store{extension_of(fcinfo), RowExclusiveLock};

  const char* status = "new";
  std::optional<Datum> response;
  std::optional<Datum> token;
  store.inspect(key, AccessExclusiveLock, [&](const IdempotencyState& state) {
    const TimestampTz now = GetCurrentTimestamp();
    const IdempotencyRecord claim{next_token(state, now), deadline_arg(fcinfo, 3, "ttl", now),
                                  deadline_arg(fcinfo, 4, "lease", now), request, std::nullopt};
    const IdempotencyRecord* record = unexpired(state, now);
    if (record != nullptr && !same_json(record->request, request)) {
      status = "mismatch";
    } else if (record != nullptr && record->is_done()) {
      status = "replay";
      response = record->response;
    } else if (is_held(state, now)) {
      status = "in_progress";
    } else {
      store.write(key, state, claim);
      token = Int64GetDatum(claim.token);
    }
  });
  const Datum result = row_datum(fcinfo, text_of(status), response, token);
  store.close();
  return result;
}

SQL_FUNCTION(snowflake_idempotency_complete) {
  PreventCommandIfReadOnly("idempotency_complete()");
  const IdempotencyKey key = key_arg(fcinfo);
  const int64_t token = DatumGetInt64(required_arg(fcinfo, 2, "token"));
  IdempotencyStore store{extension_of(fcinfo), RowExclusiveLock};

  // Whether the token still holds depends on how a takeover that is under way ends.
  for (TransactionId writer = InvalidTransactionId;;) {
    store.inspect(key, AccessExclusiveLock, [&](const IdempotencyState& state) {
      writer = state.writer;
      if (!state.is_busy()) complete(store, key, state, token, nullable_arg(fcinfo, 3));
    });
    if (!TransactionIdIsValid(writer)) break;
    XactLockTableWait(writer, nullptr, nullptr, XLTW_None);
  }
  store.close();
  PG_RETURN_VOID();
}

SQL_FUNCTION(snowflake_idempotency_status) {
  const IdempotencyKey key = key_arg(fcinfo);
  IdempotencyStore store{extension_of(fcinfo), AccessShareLock};

  const char* status = "unknown";
  std::optional<Datum> response;
  store.inspect(key, AccessShareLock, [&](const IdempotencyState& state) {
    const TimestampTz now = GetCurrentTimestamp();
    const IdempotencyRecord* record = unexpired(state, now);
    if (record != nullptr && record->is_done()) {
      status = "done";
      response = record->response;
    } else if (is_held(state, now)) {
      status = "in_progress";
    }
  });
  const Datum result = row_datum(fcinfo, text_of(status), response);
  store.close();
  return result;
}

SQL_FUNCTION(snowflake_idempotency_purge) {
  PreventCommandIfReadOnly("idempotency_purge()");
  const size_t batch = size_arg(fcinfo, 0, "batch", 1, INT32_MAX);
  IdempotencyStore store{extension_of(fcinfo), RowExclusiveLock};
  const size_t deleted = store.purge(GetCurrentTimestamp(), batch);
  store.close();
  PG_RETURN_INT64(static_cast<int64_t>(deleted));
}

}  // namespace snowflake
