// The type prefix of a public id or a TypeID, such as "usr".
#pragma once

#include <algorithm>
#include <string_view>

namespace snowflake {

inline constexpr size_t kMaxPrefixLength = 63;

// Lower-case ASCII letters and underscores, with a letter at each end.
constexpr bool is_prefix(std::string_view prefix) {
  return !prefix.empty() && prefix.size() <= kMaxPrefixLength && prefix.front() != '_' &&
         prefix.back() != '_' &&
         std::ranges::all_of(prefix, [](char c) { return (c >= 'a' && c <= 'z') || c == '_'; });
}

}  // namespace snowflake
