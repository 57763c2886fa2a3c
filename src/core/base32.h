// A UUID in 26 characters of Crockford's Base32, as ULID and TypeID spell it.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "core/prefix.h"
#include "core/uuid.h"

namespace snowflake {

inline constexpr size_t kBase32Digits = 26;
inline constexpr std::string_view kCrockfordUpper = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
inline constexpr std::string_view kCrockfordLower = "0123456789abcdefghjkmnpqrstvwxyz";

// Each byte's value as a digit; 0xff for any other byte.
using Base32Values = std::array<uint8_t, 256>;

constexpr Base32Values base32_values(std::initializer_list<std::string_view> alphabets) {
  Base32Values values{};
  values.fill(0xff);
  for (const std::string_view digits : alphabets) {
    for (uint8_t i = 0; i < 32; ++i) values[static_cast<unsigned char>(digits[i])] = i;
  }
  return values;
}

inline constexpr Base32Values kLowerCaseOnly = base32_values({kCrockfordLower});
inline constexpr Base32Values kEitherCase = base32_values({kCrockfordLower, kCrockfordUpper});

// `code` has 26 characters.
constexpr void base32_write(Uuid id, std::string_view digits, std::span<char> code) {
  // Unrolled, each digit is a shift by a constant, and none waits for the one before.
#pragma GCC unroll 26
  for (size_t place = 0; place < kBase32Digits; ++place) {
    code[kBase32Digits - 1 - place] = digits[static_cast<size_t>(id >> 5 * place) & 31];
  }
}

constexpr std::optional<Uuid> base32_read(std::string_view code, const Base32Values& values) {
  // 26 digits hold 130 bits, so the first must leave two of them empty.
  if (code.size() != kBase32Digits || code[0] > '7') return std::nullopt;
  Uuid id = 0;
  unsigned seen = 0;
  for (const char digit : code) {
    const uint8_t value = values[static_cast<unsigned char>(digit)];
    seen |= value;
    id = id << 5 | value;
  }
  return seen < 32 ? std::optional{id} : std::nullopt;
}

// TypeID 0.3: the digits in lower case, after a prefix and an underscore unless the prefix is
// empty.
struct TypeId {
  std::string_view prefix;
  Uuid id;

  static constexpr std::optional<TypeId> read(std::string_view code) {
    if (code.size() < kBase32Digits) return std::nullopt;
    const std::string_view head = code.substr(0, code.size() - kBase32Digits);
    const std::string_view prefix = head.substr(0, head.empty() ? 0 : head.size() - 1);
    if (!head.empty() && (head.back() != '_' || !is_prefix(prefix))) return std::nullopt;
    const std::optional<Uuid> id = base32_read(code.substr(head.size()), kLowerCaseOnly);
    return id ? std::optional{TypeId{prefix, *id}} : std::nullopt;
  }

  [[nodiscard]] constexpr size_t length() const {
    return kBase32Digits + (prefix.empty() ? 0 : prefix.size() + 1);
  }

  // `code` has length() characters.
  constexpr void write(std::span<char> code) const {
    std::ranges::copy(prefix, code.begin());
    if (!prefix.empty()) code[prefix.size()] = '_';
    base32_write(id, kCrockfordLower, code.last(kBase32Digits));
  }
};

}  // namespace snowflake
