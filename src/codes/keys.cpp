#include "codes/keys.h"

#include "server/index_probe.h"
#include "server/invalidation.h"
#include "server/text.h"

extern "C" {
#include <access/relation.h>
#include <catalog/pg_type.h>
#include <utils/acl.h>
#include <utils/array.h>
#include <utils/syscache.h>
}

namespace snowflake {
namespace {

// 0.1.0 took 255 bytes in any encoding, and a restore can make each of them four.
constexpr size_t kMaxNameBytes = size_t{4} * 255;

struct CachedKey {
  uint64_t generation = 0;
  Oid user = InvalidOid;  // who was found to be allowed
  size_t name_size = 0;
  std::array<char, kMaxNameBytes> name{};
  Aes128::Secret secret{};
  Key key;

  [[nodiscard]] bool is_named(std::string_view wanted) const {
    return wanted == std::string_view{name.data(), name_size};
  }
};

std::array<CachedKey, 8> cache;
size_t next_victim = 0;

[[gnu::noinline]] void load(std::string_view name, CachedKey& entry) {
  const uint64_t generation = cache_generation;
  entry.generation = 0;
  Relation table = open_member(Member::kKeys, AccessShareLock);
  HeapTuple row = name.size() > kMaxNameBytes
                      ? nullptr
                      : probe_primary_key(table, std::array{text_of(name)}).row;
  if (row == nullptr) {
    ereport(
        ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
        errmsg("short code key \"%s\" does not exist", excerpt(name)),
        errhint("The database's owner can make it with short_code_create_key(). If it exists on "
                "another server or in a dump, pass that secret: a new one gives other codes."));
  }

  const Oid used_by = DatumGetObjectId(column_of(table, row, "used_by").value_or(0));
  if (!has_privs_of_role(GetUserId(), used_by)) {
    ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
            errmsg("permission denied for short code key \"%s\"", excerpt(name)),
            errhint("Join the role that uses the key, or have the database's owner name another "
                    "with short_code_grant_key()."));
  }

  const auto length = static_cast<size_t>(column_of(table, row, "length").value_or(0));
  const std::optional<Datum> stored = column_of(table, row, "secret");
  const std::string_view secret = stored ? view_of(*stored) : std::string_view{};
  if (length < kMinKeyedLength || length > kMaxKeyedLength ||
      secret.size() != entry.secret.size()) {
    ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
            errmsg("short code key \"%s\" is damaged", excerpt(name)));
  }
  // Setting a cipher up costs more than all the rest, and the secret is nearly always the same.
  if (entry.key.cipher.failed() ||
      std::memcmp(entry.secret.data(), secret.data(), secret.size()) != 0) {
    std::ranges::copy(secret, entry.secret.begin());
    if (!entry.key.cipher.set_secret(entry.secret)) Key::report_cipher_failure();
  }
  relation_close(table, AccessShareLock);

  std::ranges::copy(name, entry.name.begin());
  entry.name_size = name.size();
  entry.key.length = length;
  entry.user = GetUserId();
  entry.generation = generation;
}

}  // namespace

Key& find_key(std::string_view name) {
  for (CachedKey& entry : cache) {
    if (!entry.is_named(name)) continue;
    if (entry.generation != cache_generation || entry.user != GetUserId()) {
      load(name, entry);
    }
    return entry.key;
  }
  CachedKey& victim = cache[next_victim++ % cache.size()];
  load(name, victim);
  return victim.key;
}

Datum keys_without_a_role() {
  ArrayBuildState* names = initArrayResult(TEXTOID, CurrentMemoryContext, false);
  Relation table = open_member(Member::kKeys, AccessShareLock);
  SysScanDesc scan = systable_beginscan(table, InvalidOid, false, nullptr, 0, nullptr);
  for (HeapTuple row = nullptr; (row = systable_getnext(scan)) != nullptr;) {
    if (SearchSysCacheExists1(AUTHOID, column_of(table, row, "used_by").value_or(0))) continue;
    accumArrayResult(names, *column_of(table, row, "name"), false, TEXTOID, CurrentMemoryContext);
  }
  systable_endscan(scan);
  relation_close(table, AccessShareLock);
  return makeArrayResult(names, CurrentMemoryContext);
}

void Key::report_cipher_failure() {
  ereport(ERROR, errcode(ERRCODE_EXTERNAL_ROUTINE_EXCEPTION),
          errmsg("OpenSSL could not encrypt with AES-128"));
}

}  // namespace snowflake
