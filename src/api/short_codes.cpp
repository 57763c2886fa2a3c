// Short codes: keyed, random and hashed.
#include "api/function.h"
#include "codes/keys.h"
#include "codes/unused_code.h"
#include "core/odds.h"
#include "server/random.h"

extern "C" {
#include <common/sha2.h>
}

namespace snowflake {
namespace {

size_t length_arg(FunctionCallInfo fcinfo, int n, size_t most = kMaxCodeLength) {
  return size_arg(fcinfo, n, "length", 1, most);
}

}  // namespace

SQL_FUNCTION(snowflake_short_code_encode) {
  const int64_t number = natural_arg(fcinfo, 0, "n");
  Key& key = find_key(text_arg(fcinfo, 1));
  const KeyedCode code = key.permutation().encode(number);
  key.check_cipher();
  return make_text(code.length, [&](auto text) { code.write(text); });
}

SQL_FUNCTION(snowflake_short_code_decode) {
  const std::string_view code = text_arg(fcinfo, 0);
  Key& key = find_key(text_arg(fcinfo, 1));
  const std::optional<int64_t> number = key.permutation().decode(code);
  key.check_cipher();
  if (!number) PG_RETURN_NULL();
  PG_RETURN_INT64(*number);
}

SQL_FUNCTION(snowflake_short_code_random) {
  return make_text(length_arg(fcinfo, 0), [](auto code) { base62_fill_random(code, random_word); });
}

SQL_FUNCTION(snowflake_short_code_unused) {
  return draw_unused_code(PG_GETARG_OID(0), NameStr(*PG_GETARG_NAME(1)), length_arg(fcinfo, 2));
}

SQL_FUNCTION(snowflake_short_code_hash) {
  const size_t length = length_arg(fcinfo, 1, kUuidDigits);
  const std::string_view value = text_arg(fcinfo, 0);
  const char* converted = pg_server_to_any(value.data(), static_cast<int>(value.size()), PG_UTF8);
  const Datum utf8 = text_of(converted == value.data() ? value : converted);
  const std::string_view digest = view_of(DirectFunctionCall1(sha256_bytea, utf8));
  const auto number = words_of<PG_SHA256_DIGEST_LENGTH / sizeof(uint64_t)>(
      reinterpret_cast<const unsigned char*>(digest.data()));
  return make_text(length, [&](auto code) { base62_write_wide(number, kDefaultAlphabet, code); });
}

SQL_FUNCTION(snowflake_short_code_odds) {
  const int64_t taken = natural_arg(fcinfo, 0, "taken");
  const Odds odds = collision_odds(taken, static_cast<int>(length_arg(fcinfo, 1)));
  return row_datum(fcinfo, Float8GetDatum(odds.any_collision), Float8GetDatum(odds.next_collision),
                   Float8GetDatum(odds.expected_tries));
}

}  // namespace snowflake
