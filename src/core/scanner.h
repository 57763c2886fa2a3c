// A cursor over ASCII text that ignores letter case, whatever the locale.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace snowflake {

class Scanner {
 public:
  struct Number {
    int64_t value;  // saturates at kHuge
    int digits;     // 0 if there was no number
  };
  static constexpr int64_t kHuge = 100'000'000'000'000'000;

  constexpr explicit Scanner(std::string_view text) : rest_(text) {}

  [[nodiscard]] constexpr std::string_view rest() const { return rest_; }
  [[nodiscard]] constexpr bool done() const { return rest_.empty(); }
  [[nodiscard]] constexpr bool at_digit() const { return peek() >= '0' && peek() <= '9'; }
  [[nodiscard]] constexpr bool at_letter() const { return peek() >= 'a' && peek() <= 'z'; }
  [[nodiscard]] constexpr bool at_space() const {
    return peek() == ' ' || (peek() >= '\t' && peek() <= '\r');
  }
  [[nodiscard]] constexpr bool at_boundary() const { return done() || at_space() || peek() == ','; }

  constexpr void skip_spaces() {
    while (at_space()) rest_.remove_prefix(1);
  }

  constexpr void skip_separators() {
    while (!done() && at_boundary()) rest_.remove_prefix(1);
  }

  // `wanted` is in lower case, here and in take_word().
  constexpr bool take(char wanted) {
    if (done() || peek() != wanted) return false;
    rest_.remove_prefix(1);
    return true;
  }

  // Takes a whole word or nothing.
  constexpr bool take_word(std::string_view wanted) {
    Scanner ahead = *this;
    const bool spelled =
        std::all_of(wanted.begin(), wanted.end(), [&](char c) { return ahead.take(c); });
    if (!spelled || ahead.at_letter() || ahead.peek() == '_') return false;
    *this = ahead;
    return true;
  }

  // Takes all up to the next separator or equals sign.
  constexpr std::string_view take_token() {
    const std::string_view start = rest_;
    while (!at_boundary() && peek() != '=') rest_.remove_prefix(1);
    return {start.data(), start.size() - rest_.size()};
  }

  constexpr Number take_number(int max_digits = INT32_MAX) {
    Number number{0, 0};
    for (; at_digit() && number.digits < max_digits; ++number.digits) {
      number.value = std::min(number.value * 10 + (peek() - '0'), kHuge);
      rest_.remove_prefix(1);
    }
    return number;
  }

  // Takes an optional decimal fraction as thousandths; -1 if it is empty or finer than that.
  constexpr int64_t take_thousandths() {
    if (!take('.')) return 0;
    Number fraction = take_number(3);
    if (fraction.digits == 0 || take_number().value != 0) return -1;
    for (; fraction.digits < 3; ++fraction.digits) fraction.value *= 10;
    return fraction.value;
  }

 private:
  [[nodiscard]] constexpr char peek() const {
    const char c = done() ? '\0' : rest_.front();
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }

  std::string_view rest_;
};

}  // namespace snowflake
