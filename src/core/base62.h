// Numbers as Base62 text and back.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace snowflake {

inline constexpr unsigned kBase = 62;
inline constexpr size_t kMaxCodeLength = 64;
inline constexpr size_t kBigintDigits = 11;
inline constexpr size_t kUuidDigits = 22;

// 62^0 to 62^10: all that fit in 64 bits.
inline constexpr auto kPowers = [] {
  std::array<uint64_t, kBigintDigits> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * kBase;
  return powers;
}();

class Alphabet {
 public:
  static constexpr uint8_t kForeign = 0xff;

  // Null unless `digits` is 62 distinct ASCII characters.
  static constexpr std::optional<Alphabet> from(std::string_view digits) {
    if (digits.size() != kBase) return std::nullopt;
    Alphabet alphabet;
    alphabet.values_.fill(kForeign);
    for (uint8_t value = 0; value < kBase; ++value) {
      const auto byte = static_cast<unsigned char>(digits[value]);
      if (byte > 0x7f || alphabet.values_[byte] != kForeign) return std::nullopt;
      alphabet.values_[byte] = value;
      alphabet.digits_[value] = digits[value];
    }
    return alphabet;
  }

  [[nodiscard]] constexpr std::string_view digits() const { return {digits_.data(), kBase}; }
  [[nodiscard]] constexpr char digit(size_t value) const { return digits_[value]; }
  [[nodiscard]] constexpr uint8_t value(char digit) const {
    return values_[static_cast<unsigned char>(digit)];
  }

 private:
  std::array<char, kBase> digits_{};
  std::array<uint8_t, 256> values_{};
};

inline constexpr Alphabet kDefaultAlphabet =
    *Alphabet::from("0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
inline constexpr Alphabet kAsciiAlphabet =
    *Alphabet::from("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");

// How many digits `number` needs; zero needs one.
constexpr size_t base62_length(uint64_t number) {
  size_t length = kBigintDigits;
  while (length > 1 && number < kPowers[length - 1]) --length;
  return length;
}

// Fills all of `code` with the lowest digits of `number`, which pads it on the left.
constexpr void base62_write(uint64_t number, const Alphabet& alphabet, std::span<char> code) {
  // Two digits a step halves the chain of divisions that wait for each other.
  size_t left = code.size();
  for (; left >= 2; left -= 2, number /= kPowers[2]) {
    const auto pair = static_cast<uint32_t>(number % kPowers[2]);
    code[left - 1] = alphabet.digit(pair % kBase);
    code[left - 2] = alphabet.digit(pair / kBase);
  }
  if (left == 1) code[0] = alphabet.digit(static_cast<uint32_t>(number % kBase));
}

// The same for a number of any size, given as 64-bit words with the highest first.
template <size_t kWords>
constexpr void base62_write_wide(std::array<uint64_t, kWords> number, const Alphabet& alphabet,
                                 std::span<char> code) {
  constexpr size_t kChunk = kBigintDigits - 1;
  while (!code.empty()) {
    uint64_t remainder = 0;
    for (uint64_t& word : number) {
      const auto dividend = static_cast<unsigned __int128>(remainder) << 64 | word;
      word = static_cast<uint64_t>(dividend / kPowers[kChunk]);
      remainder = static_cast<uint64_t>(dividend) - word * kPowers[kChunk];
    }
    const size_t digits = code.size() < kChunk ? code.size() : kChunk;
    base62_write(remainder, alphabet, code.last(digits));
    code = code.first(code.size() - digits);
  }
}

enum class CodeFault : uint8_t { kNone, kEmpty, kForeign, kOverflow };

template <typename Number>
struct Decoded {
  Number number;
  CodeFault fault;
  size_t offset;  // of the foreign byte
};

// Stops at the first fault, so a huge text costs no more than its leading zeros.
template <typename Number>
constexpr Decoded<Number> base62_read(std::string_view code, const Alphabet& alphabet) {
  if (code.empty()) return {0, CodeFault::kEmpty, 0};
  Number number = 0;
  for (size_t i = 0; i < code.size(); ++i) {
    const uint8_t value = alphabet.value(code[i]);
    if (value == Alphabet::kForeign) return {0, CodeFault::kForeign, i};
    if (__builtin_mul_overflow(number, Number{kBase}, &number) ||
        __builtin_add_overflow(number, Number{value}, &number)) {
      return {0, CodeFault::kOverflow, i};
    }
  }
  return {number, CodeFault::kNone, 0};
}

// Reads exactly 22 digits of the default alphabet; null if one is foreign, or past 128 bits. It
// works in three parts, so that only the last step needs wide arithmetic that can overflow.
constexpr std::optional<unsigned __int128> base62_read_22(std::string_view code) {
  constexpr size_t kPart = kBigintDigits - 1;
  constexpr size_t kHead = kUuidDigits - 2 * kPart;
  unsigned seen = 0;
  const auto part = [&](size_t from, size_t to) {
    uint64_t number = 0;
    for (size_t i = from; i < to; ++i) {
      const uint8_t value = kDefaultAlphabet.value(code[i]);
      seen |= value;
      number = number * kBase + value;
    }
    return number;
  };
  unsigned __int128 number = part(0, kHead);
  number = number * kPowers[kPart] + part(kHead, kHead + kPart);
  const bool overflows = __builtin_mul_overflow(number, kPowers[kPart], &number) ||
                         __builtin_add_overflow(number, part(kHead + kPart, kUuidDigits), &number);
  return overflows || seen == Alphabet::kForeign ? std::nullopt : std::optional{number};
}

}  // namespace snowflake
