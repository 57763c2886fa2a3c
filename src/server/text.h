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

// The start of a text of any size, cut between characters.
inline const char* excerpt(std::string_view view) {
  constexpr int kLimit = 120;
  const auto size = static_cast<int>(view.size());
  const int kept = pg_mbcliplen(view.data(), size, kLimit);
  return psprintf("%.*s%s", kept, view.data(), kept < size ? "..." : "");
}

}  // namespace snowflake
