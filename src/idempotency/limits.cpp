#include "idempotency/limits.h"

#include "server/text.h"

extern "C" {
#include <access/detoast.h>
#include <utils/hsearch.h>
#include <utils/jsonb.h>
#include <utils/memutils.h>
}

namespace snowflake {
namespace {

// Scope and key together must fit a B-tree entry.
constexpr size_t kMaxKeyBytes = 1024;

// A dump holds JSON as text, which can be thousands of times larger than what is stored, and a
// restore parses it by recursion.
constexpr size_t kMaxJsonBytes = size_t{16} << 20;
constexpr int kMaxJsonDepth = 1000;

// Every change steps over the row's earlier versions from the same transaction.
constexpr int kMaxRewrites = 1000;

void check_size(const char* name, std::string_view part, size_t size) {
  if (size <= kMaxKeyBytes) return;
  ereport(ERROR, errcode(ERRCODE_STRING_DATA_RIGHT_TRUNCATION),
          errmsg("idempotency %s \"%s\" is too long", name, excerpt(part)),
          errdetail("It has %zu bytes, and the limit is %zu.", size, kMaxKeyBytes),
          errhint("Pass a hash of it."));
}

size_t quoted_size(std::string_view string) {
  size_t size = utf8_size(string) + 2;
  for (const char c : string) {
    if (c == '"' || c == '\\' || (c >= '\b' && c <= '\r' && c != '\v')) {
      size += 1;
    } else if (static_cast<unsigned char>(c) < ' ') {
      size += 5;  // \u001f
    }
  }
  return size;
}

size_t scalar_size(const JsonbValue& value) {
  if (value.type == jbvString) {
    return quoted_size({value.val.string.val, static_cast<size_t>(value.val.string.len)});
  }
  if (value.type != jbvNumeric) return value.type == jbvBool && !value.val.boolean ? 5 : 4;
  char* digits =
      DatumGetCString(DirectFunctionCall1(numeric_out, NumericGetDatum(value.val.numeric)));
  const size_t size = std::strlen(digits);
  pfree(digits);
  return size;
}

// Two brackets, ", " between the members, and ": " within each of an object's.
size_t punctuation_size(const JsonbValue& value) {
  if (value.type == jbvObject)
    return std::max(4 * static_cast<size_t>(value.val.object.nPairs), 2UL);
  return value.val.array.rawScalar ? 0
                                   : std::max(2 * static_cast<size_t>(value.val.array.nElems), 2UL);
}

// Measures the text without building it, and stops at either limit.
bool is_within_limits(Datum json) {
  // No jsonb takes eight times the room of its text, so this one needn't be fetched.
  if (toast_raw_datum_size(json) > 8 * kMaxJsonBytes) return false;

  JsonbIterator* parts = JsonbIteratorInit(&DatumGetJsonbP(json)->root);
  size_t size = 0;
  int depth = 0;
  JsonbValue value;
  while (size <= kMaxJsonBytes && depth <= kMaxJsonDepth) {
    CHECK_FOR_INTERRUPTS();
    const JsonbIteratorToken token = JsonbIteratorNext(&parts, &value, false);
    if (token == WJB_DONE) return true;
    if (token == WJB_BEGIN_ARRAY || token == WJB_BEGIN_OBJECT) {
      size += punctuation_size(value);
      ++depth;
    } else if (token == WJB_END_ARRAY || token == WJB_END_OBJECT) {
      --depth;
    } else {
      size += scalar_size(value);
    }
  }
  return false;
}

struct Rewrites {
  uint32 key_hash;
  int count;
};

// Lives as long as the transaction.
HTAB* rewrites = nullptr;

}  // namespace

void check_key_part(const char* name, std::string_view part) {
  check_size(name, part, part.size());
}

void check_stored_key(IdempotencyKey key) {
  check_size("scope", key.scope, utf8_size(key.scope));
  check_size("key", key.key, utf8_size(key.key));
}

void check_json(const char* name, std::optional<Datum> json) {
  if (!json || is_within_limits(*json)) return;
  ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
          errmsg("idempotency %s is too large", name),
          errdetail("The limits are %zu bytes as UTF-8 text, and %d levels of nesting.",
                    kMaxJsonBytes, kMaxJsonDepth),
          errhint("Pass a hash of a request, and a reference to a response."));
}

void count_rewrite(IdempotencyKey key) {
  if (rewrites == nullptr) {
    HASHCTL options{};
    options.keysize = sizeof(Rewrites::key_hash);
    options.entrysize = sizeof(Rewrites);
    options.hcxt = TopTransactionContext;
    rewrites =
        hash_create("idempotency rewrites", 16, &options, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
    static MemoryContextCallback forget{[](void*) { rewrites = nullptr; }, nullptr, nullptr};
    MemoryContextRegisterResetCallback(TopTransactionContext, &forget);
  }
  const uint32 hash = key.hash();
  bool found = false;
  auto& entry = *static_cast<Rewrites*>(hash_search(rewrites, &hash, HASH_ENTER, &found));
  entry.count = found ? entry.count + 1 : 1;
  if (entry.count > kMaxRewrites) {
    ereport(
        ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
        errmsg("idempotency key \"%s\" in scope \"%s\" was changed too often in one transaction",
               excerpt(key.key), excerpt(key.scope)),
        errdetail("The limit is %d retakes, renewals and releases.", kMaxRewrites),
        errhint("Commit more often."));
  }
}

}  // namespace snowflake
