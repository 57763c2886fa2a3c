// SQL text as string views, and users' text in messages.
#pragma once

#include "server/postgres.h"

extern "C" {
#include <mb/pg_wchar.h>
#include <utils/builtins.h>
}

namespace snowflake {

// The bytes of a text or bytea.
inline std::string_view view_of(Datum datum) {
  auto* value = reinterpret_cast<varlena*>(DatumGetPointer(datum));
  if (VARATT_IS_COMPRESSED(value) || VARATT_IS_EXTERNAL(value)) [[unlikely]] {
    value = pg_detoast_datum_packed(value);
  }
  return {VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)};
}

inline Datum text_of(std::string_view view) {
  return PointerGetDatum(cstring_to_text_with_len(view.data(), static_cast<int>(view.size())));
}

// Allocates a text of `length` bytes and has `fill` write them.
template <typename Fill>
Datum make_text(size_t length, Fill&& fill) {
  auto* result = static_cast<text*>(palloc(VARHDRSZ + length));
  SET_VARSIZE(result, VARHDRSZ + length);
  fill(std::span{VARDATA(result), length});
  return PointerGetDatum(result);
}

// The bytes of an encoding that has no conversion pass for UTF-8.
inline bool differs_from_utf8() {
  const int encoding = GetDatabaseEncoding();
  return encoding != PG_UTF8 && converts_to_utf8(encoding);
}

inline std::string_view as_utf8(std::string_view view) {
  if (view.empty() || !differs_from_utf8()) return view;
  const char* converted = pg_server_to_any(view.data(), static_cast<int>(view.size()), PG_UTF8);
  return converted == view.data() ? view : converted;
}

inline std::string_view from_utf8(std::string_view view) {
  if (view.empty() || !differs_from_utf8()) return view;
  const char* converted = pg_any_to_server(view.data(), static_cast<int>(view.size()), PG_UTF8);
  return converted == view.data() ? view : converted;
}

// Limits on stored text count this, so that a dump restores into a UTF-8 database too.
inline size_t utf8_size(std::string_view view) {
  return as_utf8(view).size();
}

// The start of a text of any size, cut between characters.
inline const char* excerpt(std::string_view view) {
  constexpr int kLimit = 120;
  const auto size = static_cast<int>(view.size());
  const int kept = pg_mbcliplen(view.data(), size, kLimit);
  return psprintf("%.*s%s", kept, view.data(), kept < size ? "..." : "");
}

}  // namespace snowflake
