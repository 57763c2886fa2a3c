#include "core/pattern.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "support.h"

namespace snowflake {
namespace {

constexpr std::array kAlphabets{"crockford", "default",   "ascii",    "base58",   "lower",
                                "digits",    "no_vowels", "chars:-#", "chars:aB3"};

std::string parsed(std::string_view typed, std::string pattern,
                   const char* alphabet = "crockford") {
  const auto filling = read_typed_code(typed, pattern, *characters_of(alphabet));
  if (!filling) return "NULL";
  size_t next = 0;
  for (char& place : pattern) place = place == kBlank ? (*filling)[next++] : place;
  return pattern;
}

TEST(Pattern, KnowsItsAlphabets) {
  const std::vector<std::pair<std::string, size_t>> sizes{
      {"crockford", 32}, {"default", 62},   {"ascii", 62},  {" Base58 ", 58},
      {"lower", 36},     {"no_vowels", 27}, {"digits", 10}, {"chars:!~", 2}};
  for (const auto& [name, size] : sizes) {
    const std::string_view characters = *characters_of(name);
    EXPECT_EQ(characters.size(), size) << name;
    EXPECT_TRUE(characters_of("chars:" + std::string{characters})) << name;
  }
  for (const char* name : {"", "hex", "digits2", "0123", "chars:", "chars:a", "chars:aba",
                           "chars:a b", "chars:a\xc3\xa9"}) {
    EXPECT_FALSE(characters_of(name)) << name;
  }
}

TEST(Pattern, EveryValueOfTheBitsGivesOneCharacterOrNone) {
  for (const char* alphabet : kAlphabets) {
    const std::string_view characters = *characters_of(alphabet);
    const auto width = static_cast<int>(std::bit_width(characters.size() - 1));
    uint64_t next = 0;
    std::string code(20 * characters.size(), kBlank);
    // Each group of bits counts up through all its values.
    fill_blanks(code, characters, [&] {
      uint64_t word = 0;
      for (int at = 0; at + width <= 64; at += width) word |= next++ % (1U << width) << at;
      return word;
    });
    for (const char c : characters) EXPECT_EQ(std::ranges::count(code, c), 20) << alphabet;
  }
}

TEST(Pattern, ACodeParsesToItself) {
  Dice dice;
  for (int i = 0; i < 50'000; ++i) {
    const char* alphabet = kAlphabets[dice() % kAlphabets.size()];
    std::string pattern = "#";
    while (dice() % 8 != 0 && pattern.size() < 60) {
      pattern += std::array{"#", "#", "-", " ", "O", "l", "1", "\u00e9", "\u2013"}[dice() % 9];
    }
    std::string code = pattern;
    fill_blanks(code, *characters_of(alphabet), dice);
    ASSERT_EQ(parsed(code, pattern, alphabet), code) << alphabet;
    ASSERT_EQ(parsed(code + "1", pattern, alphabet), "NULL") << alphabet;
  }
}

TEST(Pattern, ForgivesWhatPeopleType) {
  for (const char* typed :
       {"INV-01AB-1Z00", "inv01ab1z00", " Inv - Ol-a b--Iz oO\n", "INV\u201301AB\u00a01Z00"}) {
    EXPECT_EQ(parsed(typed, "INV-####-####"), "INV-01AB-1Z00") << typed;
  }
  for (const char* typed : {"", "INV-01AB-1Z0", "INV-01AB-1Z000", "01AB-1Z00", "INV-01AB-1Z0U",
                            "INV_01AB_1Z00", "INV-01AB-1Z0\u00d8"}) {
    EXPECT_EQ(parsed(typed, "INV-####-####"), "NULL") << typed;
  }
  EXPECT_EQ(parsed("2o25 l", "2025-#", "digits"), "2025-1");
}

TEST(Pattern, NeverGuessesBetweenTwoCharactersOfTheAlphabet) {
  EXPECT_EQ(parsed("oOiIlL", "######", "default"), "oOiIlL");
  EXPECT_EQ(parsed("OIL", "###", "lower"), "oil");
  EXPECT_EQ(parsed("iIlL", "####", "base58"), "i11L");
  EXPECT_EQ(parsed("O", "#", "base58"), "NULL");
  EXPECT_EQ(parsed("x1", "X#", "default"), "NULL");
  EXPECT_EQ(parsed("a - b", "###", "chars:ab-"), "a-b");
  EXPECT_EQ(parsed("ab", "#-#", "chars:ab-"), "NULL");
}

}  // namespace
}  // namespace snowflake
