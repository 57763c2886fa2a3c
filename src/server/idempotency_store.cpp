#include "server/idempotency_store.h"

#include <array>

#include "server/index_probe.h"
#include "server/text.h"

extern "C" {
#include <access/relation.h>
#include <catalog/pg_authid.h>
#include <catalog/pg_type.h>
#include <executor/spi.h>
#include <utils/acl.h>
#include <utils/lsyscache.h>
#include <utils/memutils.h>
#include <utils/snapmgr.h>
#include <utils/timestamp.h>
}

namespace snowflake {
namespace {

// Both statements run as a superuser under the caller's search_path, so every name is qualified.

// An upsert has no plan to choose, so it can't get stuck with a scan that suited an empty table.
constexpr const char* kUpsert = R"(
    INSERT INTO %1$s (scope, key, token, expires_at, leased_until, request, response)
    VALUES ($1, $2, $3, $4, $5, $6, $7)
    ON CONFLICT (scope, key) DO UPDATE
    SET token = $3, expires_at = $4, leased_until = $5, request = $6, response = $7)";

constexpr const char* kPurge = R"(
    DELETE FROM %1$s WHERE ctid OPERATOR(pg_catalog.=) ANY (ARRAY(
        SELECT ctid FROM %1$s WHERE expires_at OPERATOR(pg_catalog.<=) $1
        ORDER BY expires_at LIMIT $2 FOR UPDATE SKIP LOCKED)))";

bool is_granted(Extension extension) {
  Relation table = extension.open("idempotency_roles", RELKIND_RELATION, AccessShareLock);
  SysScanDesc scan = systable_beginscan(table, InvalidOid, false, nullptr, 0, nullptr);
  bool granted = false;
  for (HeapTuple row = nullptr; !granted && (row = systable_getnext(scan)) != nullptr;) {
    const Oid role = DatumGetObjectId(column_of(table, row, "role").value_or(0));
    granted = has_privs_of_role(GetUserId(), role);
  }
  systable_endscan(scan);
  relation_close(table, AccessShareLock);
  return granted;
}

Relation open_if_allowed(Extension extension, LOCKMODE mode) {
  if (!has_privs_of_role(GetUserId(), ROLE_PG_DATABASE_OWNER) && !is_granted(extension)) {
    ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
            errmsg("permission denied for idempotency keys"),
            errhint("As the database's owner, run: SELECT idempotency_grant(%s);",
                    quote_literal_cstr(quote_identifier(GetUserNameFromId(GetUserId(), false)))));
  }
  return extension.open("idempotency_keys", RELKIND_RELATION, mode);
}

// A statement on the table, prepared again only when the table's qualified name changes.
template <size_t kArguments>
struct Statement {
  const char* format;
  std::array<Oid, kArguments> types;
  SPIPlanPtr plan = nullptr;
  char* prepared_for = nullptr;

  // Returns how many rows it changed.
  uint64_t run(Relation table, const std::array<std::optional<Datum>, kArguments>& arguments) {
    std::array<Datum, kArguments> values;
    std::array<char, kArguments> nulls;
    for (size_t i = 0; i < kArguments; ++i) {
      values[i] = arguments[i].value_or(0);
      nulls[i] = arguments[i] ? ' ' : 'n';
    }
    SPI_connect();
    as_owner_of(table, [&] {
      prepare(table);
      // The latest snapshot sees what the probe saw, also under REPEATABLE READ.
      const int result = SPI_execute_snapshot(plan, values.data(), nulls.data(),
                                              GetLatestSnapshot(), InvalidSnapshot, false, true, 0);
      if (result < 0) elog(ERROR, "SPI_execute_snapshot: %s", SPI_result_code_string(result));
    });
    const uint64_t changed = SPI_processed;
    SPI_finish();
    return changed;
  }

  void prepare(Relation table) {
    const char* name = quote_qualified_identifier(get_namespace_name(RelationGetNamespace(table)),
                                                  RelationGetRelationName(table));
    if (plan != nullptr && std::strcmp(name, prepared_for) == 0) return;
    SPIPlanPtr fresh = SPI_prepare(psprintf(format, name), kArguments, types.data());
    if (fresh == nullptr) elog(ERROR, "SPI_prepare: %s", SPI_result_code_string(SPI_result));
    char* kept_name = MemoryContextStrdup(TopMemoryContext, name);
    SPI_keepplan(fresh);
    if (plan != nullptr) {
      SPI_freeplan(plan);
      pfree(prepared_for);
    }
    plan = fresh;
    prepared_for = kept_name;
  }
};

}  // namespace

IdempotencyStore::IdempotencyStore(Extension extension, LOCKMODE mode)
    : table_(open_if_allowed(extension, mode)) {}

void IdempotencyStore::close() {
  relation_close(table_, NoLock);
}

IdempotencyState IdempotencyStore::read(IdempotencyKey key) const {
  const Probe probe = probe_primary_key(table_, std::array{text_of(key.scope), text_of(key.key)});
  if (probe.row == nullptr) return {std::nullopt, probe.writer};

  const auto column = [&](const char* name) { return column_of(table_, probe.row, name); };
  const std::optional<Datum> lease = column("leased_until");
  return {IdempotencyRecord{DatumGetInt64(column("token").value_or(0)),
                            DatumGetTimestampTz(column("expires_at").value_or(0)),
                            lease ? std::optional{DatumGetTimestampTz(*lease)} : std::nullopt,
                            column("request"), column("response")},
          probe.writer};
}

void IdempotencyStore::write(IdempotencyKey key, const IdempotencyRecord& record) {
  static Statement<7> upsert{
      kUpsert, {TEXTOID, TEXTOID, INT8OID, TIMESTAMPTZOID, TIMESTAMPTZOID, JSONBOID, JSONBOID}};
  const std::optional<Datum> lease =
      record.leased_until ? std::optional{TimestampTzGetDatum(*record.leased_until)} : std::nullopt;
  upsert.run(table_,
             {text_of(key.scope), text_of(key.key), Int64GetDatum(record.token),
              TimestampTzGetDatum(record.expires_at), lease, record.request, record.response});
}

uint64_t IdempotencyStore::purge(TimestampTz now, int32_t batch) {
  static Statement<2> purge{kPurge, {TIMESTAMPTZOID, INT8OID}};
  return purge.run(table_, {TimestampTzGetDatum(now), Int64GetDatum(batch)});
}

}  // namespace snowflake
