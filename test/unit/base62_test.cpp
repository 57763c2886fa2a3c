#include "core/base62.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "core/odds.h"
#include "core/uuid.h"
#include "support.h"

namespace snowflake {
namespace {

std::string encoded(uint64_t number, const Alphabet& alphabet = kDefaultAlphabet,
                    size_t width = 0) {
  std::string code(std::max(width, base62_length(number)), '?');
  base62_write(number, alphabet, code);
  return code;
}

CodeFault fault_of(std::string_view code) {
  return base62_read<int64_t>(code, kDefaultAlphabet).fault;
}

TEST(Base62, WritesKnownCodes) {
  EXPECT_EQ(encoded(0), "0");
  EXPECT_EQ(encoded(100), "1C");
  EXPECT_EQ(encoded(1000), "g8");
  EXPECT_EQ(encoded(1'000'000), "4c92");
  EXPECT_EQ(encoded(kPowers[6]), "1000000");
}

TEST(Base62, NumbersRoundTrip) {
  Dice dice;
  for (int i = 0; i < 100'000; ++i) {
    const int64_t number = dice.natural();
    const std::string code = encoded(static_cast<uint64_t>(number), kAsciiAlphabet, dice() % 65);
    ASSERT_EQ(base62_read<int64_t>(code, kAsciiAlphabet).number, number);
  }
}

TEST(Base62, UuidsRoundTrip) {
  Dice dice;
  for (int i = 0; i < 50'000; ++i) {
    const std::array number{dice() >> dice() % 64, dice()};
    std::string code(kUuidDigits, '?');
    base62_write_wide(number, kDefaultAlphabet, code);
    ASSERT_EQ(base62_read<Uuid>(code, kDefaultAlphabet).number, Uuid{number[0]} << 64 | number[1]);
  }
}

TEST(Base62, AsciiCodesOfOneWidthSortLikeNumbers) {
  Dice dice;
  for (int i = 0; i < 50'000; ++i) {
    const auto a = static_cast<uint64_t>(dice.natural());
    const auto b = static_cast<uint64_t>(dice.natural());
    ASSERT_EQ(encoded(a, kAsciiAlphabet, 11) < encoded(b, kAsciiAlphabet, 11), a < b);
  }
}

TEST(Base62, FindsFaults) {
  EXPECT_EQ(fault_of(encoded(INT64_MAX)), CodeFault::kNone);
  EXPECT_EQ(fault_of(encoded(uint64_t{1} << 63)), CodeFault::kOverflow);
  EXPECT_EQ(fault_of(""), CodeFault::kEmpty);
  EXPECT_EQ(fault_of("ab\xc3\xa9"), CodeFault::kForeign);
  EXPECT_EQ(base62_read<int64_t>("ab-c", kDefaultAlphabet).offset, 2U);
}

TEST(Base62, RejectsBadAlphabets) {
  const std::string most{kDefaultAlphabet.digits().substr(1)};
  EXPECT_TRUE(Alphabet::from(most + "-"));
  for (const char* rest : {"", "a", "\xe9", "-_"}) EXPECT_FALSE(Alphabet::from(most + rest));
}

TEST(Base62, ReadsTwentyTwoDigitsAsTheGeneralReaderDoes) {
  Dice dice;
  int valid = 0;
  for (int i = 0; i < 200'000; ++i) {
    std::string code = "7N42dgm5tFLK9N8MT7fHC7";  // the largest
    for (auto edits = dice.between(0, 3); edits > 0; --edits) {
      code[dice() % code.size()] =
          static_cast<char>(dice() % 9 == 0 ? dice() : dice.between('0', 'z'));
    }
    const auto general = base62_read<unsigned __int128>(code, kDefaultAlphabet);
    const auto found = base62_read_22(code);
    ASSERT_EQ(found.has_value(), general.fault == CodeFault::kNone) << code;
    ASSERT_TRUE(!found || *found == general.number) << code;
    valid += found ? 1 : 0;
  }
  EXPECT_GT(valid, 50'000);
}

TEST(Odds, MatchTheProductOfEachDrawsChance) {
  for (const int length : {1, 2, 3, 4, 5, 7}) {
    const long double space = kPowers.at(static_cast<size_t>(length));
    long double all_distinct = 1;
    for (int taken = 0; taken < 40'000; ++taken) {
      if (taken < 70 || taken % 1667 == 0) {
        ASSERT_NEAR(collision_odds(taken, length).any_collision,
                    static_cast<double>(1 - all_distinct), 1e-9);
      }
      all_distinct *= std::max(0.0L, 1 - taken / space);
    }
  }
}

}  // namespace
}  // namespace snowflake
