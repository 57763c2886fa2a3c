// Keyed short codes: the generalized Feistel network of Black and Rogaway (2002) over AES-128.
// Users store these codes, so no result may ever change. docs/formats.md defines them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "core/base62.h"

namespace snowflake {

inline constexpr size_t kMinKeyedLength = 4;
inline constexpr size_t kMaxKeyedLength = kBigintDigits;

// A code before it is spelled. Its value, x * b + y, can pass 64 bits, but its digits are just
// those of x and then those of y.
struct KeyedCode {
  uint64_t x;
  uint64_t y;
  size_t length;

  // `text` has room for exactly `length` characters.
  constexpr void write(std::span<char> text) const {
    base62_write(x, kDefaultAlphabet, text.first(length / 2));
    base62_write(y, kDefaultAlphabet, text.subspan(length / 2));
  }
};

// A Cipher has `uint64_t operator()(uint64_t high, uint64_t low)`: it encrypts the block of those
// two big-endian words, and returns the first word of the result.
template <typename Cipher>
class Permutation {
 public:
  // `min_length` is in kMinKeyedLength..kMaxKeyedLength.
  constexpr Permutation(Cipher& cipher, size_t min_length)
      : cipher_(cipher), min_length_(min_length) {}

  // `number` is not negative.
  [[nodiscard]] constexpr KeyedCode encode(int64_t number) const {
    const size_t length = length_of(number);
    const auto [a, b] = moduli(length);
    uint64_t x = static_cast<uint64_t>(number) / b;
    uint64_t y = static_cast<uint64_t>(number) % b;
    for (uint64_t round = 0; round < kRounds; round += 2) {
      x = add(x, mix(length, round, y) % a, a);
      y = add(y, mix(length, round + 1, x) % b, b);
    }
    return {x, y, length};
  }

  // Null for any text that encode() never gives.
  [[nodiscard]] constexpr std::optional<int64_t> decode(std::string_view code) const {
    const size_t length = code.size();
    if (length < min_length_ || length > kMaxKeyedLength) return std::nullopt;
    const auto left = base62_read<uint64_t>(code.substr(0, length / 2), kDefaultAlphabet);
    const auto right = base62_read<uint64_t>(code.substr(length / 2), kDefaultAlphabet);
    if (left.fault != CodeFault::kNone || right.fault != CodeFault::kNone) return std::nullopt;

    const auto [a, b] = moduli(length);
    uint64_t x = left.number;
    uint64_t y = right.number;
    for (uint64_t round = kRounds; round > 0; round -= 2) {
      y = add(y, b - mix(length, round - 1, x) % b, b);
      x = add(x, a - mix(length, round - 2, y) % a, a);
    }

    int64_t number = 0;
    if (__builtin_mul_overflow(x, b, &number) || __builtin_add_overflow(number, y, &number) ||
        length_of(number) != length) {
      return std::nullopt;
    }
    return number;
  }

 private:
  static constexpr uint64_t kRounds = 10;

  static constexpr std::array<uint64_t, 2> moduli(size_t length) {
    return {kPowers[length / 2], kPowers[length - length / 2]};
  }

  // (x + y) % modulus, for a sum below twice the modulus.
  static constexpr uint64_t add(uint64_t x, uint64_t y, uint64_t modulus) {
    return x + y >= modulus ? x + y - modulus : x + y;
  }

  [[nodiscard]] constexpr size_t length_of(int64_t number) const {
    return std::max(min_length_, base62_length(static_cast<uint64_t>(number)));
  }

  [[nodiscard]] constexpr uint64_t mix(uint64_t length, uint64_t round, uint64_t half) const {
    return cipher_(length << 56 | round << 48, half);
  }

  Cipher& cipher_;
  size_t min_length_;
};

}  // namespace snowflake
