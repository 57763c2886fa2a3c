// A cursor over UTF-8 text that ignores the case of ASCII letters, whatever the locale.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace snowflake {

constexpr char ascii_lower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

class Scanner {
 public:
  struct Number {
    int64_t value;  // saturates at kHuge
    int digits;     // 0 if there was no number
  };
  static constexpr int64_t kHuge = 100'000'000'000'000'000;

  constexpr explicit Scanner(std::string_view input) : rest_(input) {}

  [[nodiscard]] constexpr std::string_view rest() const { return rest_; }
  [[nodiscard]] constexpr bool done() const { return rest_.empty(); }
  [[nodiscard]] constexpr bool at_digit() const { return peek() >= '0' && peek() <= '9'; }
  [[nodiscard]] constexpr bool at_letter() const { return peek() >= 'a' && peek() <= 'z'; }
  [[nodiscard]] constexpr bool at_space() const { return space_size() > 0; }
  [[nodiscard]] constexpr bool at_boundary() const {
    return done() || at_space() || peek() == ',' || peek() == ';';
  }

  constexpr void skip_spaces() {
    while (at_space()) rest_.remove_prefix(space_size());
  }

  constexpr void skip_separators() {
    do {
      skip_spaces();
    } while (take(',') || take(';'));
  }

  // `wanted` is in lower case, here and in the next two.
  constexpr bool take(char wanted) {
    if (done() || peek() != wanted) return false;
    rest_.remove_prefix(1);
    return true;
  }

  // As it is, in either case. There must be one.
  constexpr char take_byte() {
    const char byte = rest_.front();
    rest_.remove_prefix(1);
    return byte;
  }

  constexpr bool take_letter() { return at_letter() && take(peek()); }

  // Takes all of `wanted` or nothing.
  constexpr bool take_prefix(std::string_view wanted) {
    Scanner ahead = *this;
    if (!std::ranges::all_of(wanted, [&](char c) { return ahead.take(c); })) return false;
    *this = ahead;
    return true;
  }

  // Takes a whole word or nothing.
  constexpr bool take_word(std::string_view wanted) {
    Scanner ahead = *this;
    if (!ahead.take_prefix(wanted) || ahead.at_letter() || ahead.peek() == '_') return false;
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
  // The bytes of the space that comes next, counting those that documents and web pages bring.
  [[nodiscard]] constexpr size_t space_size() const {
    if (peek() == ' ' || (peek() >= '\t' && peek() <= '\r')) return 1;
    for (const std::string_view space : {"\u00a0", "\u2002", "\u2003", "\u2007", "\u2009", "\u200b",
                                         "\u202f", "\u3000", "\ufeff"}) {
      if (rest_.starts_with(space)) return space.size();
    }
    return 0;
  }

  [[nodiscard]] constexpr char peek() const { return done() ? '\0' : ascii_lower(rest_.front()); }

  std::string_view rest_;
};

}  // namespace snowflake
