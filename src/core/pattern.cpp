#include "core/pattern.h"

#include <algorithm>
#include <bitset>
#include <utility>

#include "core/base32.h"
#include "core/scanner.h"

namespace snowflake {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kNamed{{
    {"crockford", kCrockfordUpper},
    {"default", kDefaultAlphabet.digits()},
    {"ascii", kAsciiAlphabet.digits()},
    {"base58", "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"},
    {"lower", "0123456789abcdefghijklmnopqrstuvwxyz"},
    {"digits", "0123456789"},
    {"no_vowels", "23456789bcdfghjkmnpqrstvwxz"},
}};

bool are_distinct_and_printable(std::string_view characters) {
  std::bitset<128> seen;
  return std::ranges::all_of(characters, [&](char c) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte <= ' ' || byte > '~' || seen[byte]) return false;
    seen[byte] = true;
    return true;
  });
}

// What an alphabet lets a reader overlook.
class Leniency {
 public:
  explicit Leniency(std::string_view characters)
      : characters_(characters),
        ignores_case_(!has_any('a', 'z') || !has_any('A', 'Z')),
        ignores_hyphens_(!has('-')) {}

  void skip_gaps(Scanner& in) const {
    do {
      in.skip_spaces();
    } while (ignores_hyphens_ && take_hyphen(in));
  }

  // The alphabet's character that was meant; 0 if there is none.
  [[nodiscard]] char meaning(char typed) const {
    if (has(typed)) return typed;
    const char lower = ascii_lower(typed);
    if (ignores_case_) {
      const auto* same = std::ranges::find(characters_, lower, ascii_lower);
      if (same != characters_.end()) return *same;
    }
    if (lower == 'o' && has('0')) return '0';
    return (lower == 'i' || lower == 'l') && has('1') ? '1' : '\0';
  }

  [[nodiscard]] bool passes_for(char typed, char fixed) const {
    return typed == fixed || meaning(typed) == fixed ||
           (ignores_case_ && ascii_lower(typed) == ascii_lower(fixed));
  }

 private:
  // Keyboards and word processors also give the dashes U+2010 to U+2014, and a minus sign.
  static bool take_hyphen(Scanner& in) {
    constexpr std::array<std::string_view, 7> kHyphens{"-",      "\u2010", "\u2011", "\u2012",
                                                       "\u2013", "\u2014", "\u2212"};
    return std::ranges::any_of(kHyphens, [&](auto hyphen) { return in.take_prefix(hyphen); });
  }

  [[nodiscard]] bool has(char c) const { return characters_.find(c) != std::string_view::npos; }
  [[nodiscard]] bool has_any(char first, char last) const {
    return std::ranges::any_of(characters_, [&](char c) { return c >= first && c <= last; });
  }

  std::string_view characters_;
  bool ignores_case_;
  bool ignores_hyphens_;
};

}  // namespace

std::optional<std::string_view> characters_of(std::string_view name) {
  Scanner in{name};
  in.skip_spaces();
  if (in.take_prefix("chars:")) {
    const std::string_view own = in.rest();
    return own.size() >= 2 && are_distinct_and_printable(own) ? std::optional{own} : std::nullopt;
  }
  for (const auto& [known, characters] : kNamed) {
    if (!in.take_word(known)) continue;
    in.skip_spaces();
    return in.done() ? std::optional{characters} : std::nullopt;
  }
  return std::nullopt;
}

std::optional<Filling> read_typed_code(std::string_view typed, std::string_view pattern,
                                       std::string_view characters) {
  const Leniency lenient{characters};
  Scanner given{typed};
  Scanner wanted{pattern};
  Filling filling{};
  for (size_t filled = 0;;) {
    lenient.skip_gaps(given);
    lenient.skip_gaps(wanted);
    if (given.done() || wanted.done()) break;
    const char next = given.take_byte();
    const char place = wanted.take_byte();
    if (place == kBlank) {
      filling[filled] = lenient.meaning(next);
      if (filling[filled++] == '\0') return std::nullopt;
    } else if (!lenient.passes_for(next, place)) {
      return std::nullopt;
    }
  }
  return given.done() && wanted.done() ? std::optional{filling} : std::nullopt;
}

}  // namespace snowflake
