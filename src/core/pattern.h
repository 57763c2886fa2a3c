// Random codes in a pattern such as INV-####-####, and reading them back as people type them.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "core/base62.h"

namespace snowflake {

inline constexpr char kBlank = '#';
inline constexpr size_t kMaxPatternBytes = 255;

// The characters of an alphabet's name, or those after "chars:". Null if it is neither, or unless
// they are 2 to 94 distinct printable ASCII characters. The result may point into `name`.
std::optional<std::string_view> characters_of(std::string_view name);

// Replaces each blank with a uniform character. `random` gives 64 uniform bits a call.
template <typename Random>
constexpr void fill_blanks(std::span<char> code, std::string_view characters, Random&& random) {
  const auto width = static_cast<int>(std::bit_width(characters.size() - 1));
  uint64_t bits = 0;
  int bits_left = 0;
  for (char& place : code) {
    if (place != kBlank) continue;
    // Folding the values past the last character onto others would favour those.
    size_t drawn = 0;
    do {
      if (bits_left < width) {
        bits = random();
        bits_left = 64;
      }
      drawn = bits & ((uint64_t{1} << width) - 1);
      bits >>= width;
      bits_left -= width;
    } while (drawn >= characters.size());
    place = characters[drawn];
  }
}

// What stands in a pattern's blanks, in their order.
using Filling = std::array<char, kMaxCodeLength>;

// Null if `typed` can't be a code of the pattern, which has at most kMaxCodeLength blanks. Both are
// in UTF-8.
std::optional<Filling> read_typed_code(std::string_view typed, std::string_view pattern,
                                       std::string_view characters);

}  // namespace snowflake
