#include "core/layout_text.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "support.h"

namespace snowflake {
namespace {

std::string tidied(const std::string& text) {
  const ParsedLayout parsed = parse_layout(text);
  return parsed.problem != nullptr ? "bad " + std::string{parsed.field}
                                   : format_layout(parsed.layout).data();
}

TEST(LayoutText, ReadsWhatPeopleType) {
  for (const char* text : {
           "default",
           "  DEFAULT\n",
           "epoch=2023-01-01T00:00:00Z tick=1ms time=41 machine=10 counter=12",
           "Epoch = 2023-01-01 , TICK = 1 MS,time=41,,machine= 10\tcounter =12, ",
           "time=41 machine=10 counter=12 tick=0.001s epoch=1672531200000",
           "epoch=2023/01/01; tick=1ms;time=41 ; machine=10;counter=12;",
           ("\ufeffepoch=2023.1.1\u00a000:00\u00a0tick\u00a0=\u00a01\u202fms\u3000time=41 "
            "machine=10 counter=12\u200b"),
           "\u00a0default;",
       }) {
    EXPECT_EQ(tidied(text), "default") << text;
  }
}

TEST(LayoutText, ReadsEpochsInAnyZone) {
  for (const std::string epoch :
       {"2023-01-01", "2023-1-1", "2023-01-01Z", "2023-01-01 UTC", "2023-01-01t00:00",
        "2023-01-01 00:00:00", "2023-01-01 00:00:00+00", "2023-01-01T00:00:00.000000z",
        "2023-01-01T08:00:00+08:00", "2023-01-01 05:30 +0530", "2022-12-31T19:00:00-05"}) {
    EXPECT_EQ(tidied("epoch=" + epoch + " tick=1ms time=41 machine=10 counter=12"), "default")
        << epoch;
  }
}

TEST(LayoutText, PrintsOneForm) {
  EXPECT_EQ(tidied("tick=1000ms epoch=2016-09-20T00:00:00.5+08 time=29 counter=13 machine=21"),
            "epoch=2016-09-19T16:00:00.500Z tick=1s time=29 counter=13 machine=21");
  EXPECT_EQ(tidied("epoch=0 tick=1ms time=47 counter=16 machine=0"), "mastodon");
}

TEST(LayoutText, BlamesABadEpoch) {
  for (const std::string epoch : {"",
                                  "now",
                                  "2023",
                                  "20230101",
                                  "20230101000000",
                                  "1672531200",
                                  "01/02/2023",
                                  "01-02-2023",
                                  "2023-02-29",
                                  "2023-13-01",
                                  "2023-01",
                                  "2023/01-01",
                                  "2023.5",
                                  "2023-01-011",
                                  "2023-01-01T",
                                  "2023-01-01T24:00",
                                  "2023-01-01T00:00:60",
                                  "2023-01-01T00:00:00.0001",
                                  "2023-01-01 00:00 EST",
                                  "2023-01-01T00:00+99",
                                  "0000-01-01",
                                  "-5",
                                  "999999999999999999999999"}) {
    EXPECT_EQ(tidied("epoch=" + epoch + " tick=1ms time=41 machine=10 counter=12"), "bad epoch")
        << epoch;
  }
}

TEST(LayoutText, BlamesABadTick) {
  for (const std::string tick : {"", "1", "0ms", "1001ms", "2s", "1.5ms", "1us", "1m", "-1ms"}) {
    EXPECT_EQ(tidied("epoch=0 tick=" + tick + " time=41 machine=10 counter=12"), "bad tick")
        << tick;
  }
}

TEST(LayoutText, BlamesBadBits) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"time=0 machine=10 counter=12", "time"},
      {"time=297 machine=10 counter=12", "time"},
      {"time=4 1 machine=10 counter=12", "time"},
      {"machine=10 time=41 counter=12", "time"},
      {"time 41 machine=10 counter=12", "time"},
      {"time=20 machine=32 counter=1", "machine"},
      {"time=41 machine=5 machine=5 counter=12", "machine"},
      {"time=42 machine=10 counter=12", "time"},
      {"time=41 machine=10 counter=1.5", "counter"},
      {"time=41 machine=10", "counter"},
      {"time=41 node=10 counter=12", "node"},
  };
  for (const auto& [bits, field] : cases) {
    EXPECT_EQ(tidied("epoch=0 tick=1ms " + bits), "bad " + field) << bits;
  }
}

TEST(LayoutText, GivesOurWordForAnothers) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"timestamp", "time"},     {"Timestamp_Bits", "time"}, {"worker", "machine"},
      {"workerId", "machine"},   {"node", "machine"},        {"machine_id", "machine"},
      {"datacenter", "machine"}, {"sequence", "counter"},    {"step", "counter"},
      {"twepoch", "epoch"},      {"start_time", "epoch"},    {"time_unit", "tick"},
  };
  for (const auto& [theirs, ours] : cases) {
    const char* cure = parse_layout(theirs + "=10").cure;
    ASSERT_NE(cure, nullptr) << theirs;
    EXPECT_NE(std::string{cure}.find('"' + ours + '"'), std::string::npos) << theirs;
  }
  EXPECT_EQ(parse_layout("colour=10").cure, nullptr);
}

TEST(LayoutText, DoubtsMillisecondsThatSpellADate) {
  const auto is_doubtful = [](const std::string& epoch) {
    const std::string text = "epoch=" + epoch + " tick=1ms time=41 machine=10 counter=12";
    EXPECT_EQ(parse_layout(text).problem, nullptr) << epoch;
    return parse_layout(text).is_epoch_doubtful;
  };
  for (const char* epoch : {"202501010000", "250101", "202501", "250101000000", "31122025"}) {
    EXPECT_TRUE(is_doubtful(epoch)) << epoch;
  }
  for (const char* epoch : {"0", "946684800000", "1672531200000", "1976-06-01"}) {
    EXPECT_FALSE(is_doubtful(epoch)) << epoch;
  }
}

TEST(LayoutText, RejectsUnknownNames) {
  for (const char* text : {"", " , ", "json", "default js", "twiter", "="}) {
    EXPECT_EQ(tidied(text), "bad ") << text;
  }
}

TEST(LayoutText, RoundTrips) {
  Dice dice;
  for (int i = 0; i < 20'000; ++i) {
    const Layout layout = dice.layout();
    ASSERT_EQ(parse_layout(format_layout(layout).data()).layout, layout);
  }
}

TEST(LayoutText, TakesRandomText) {
  const std::string letters = "0123456789 ,=-+:.TZmstepoch\xc3\xa9";
  Dice dice;
  int accepted = 0;
  for (int i = 0; i < 200'000; ++i) {
    std::string text = format_layout(dice.layout()).data();
    for (auto edits = dice.between(1, i % 10 == 0 ? 60 : 3); edits > 0; --edits) {
      const char letter =
          dice() % 8 == 0 ? static_cast<char>(dice()) : letters[dice() % letters.size()];
      text.replace(dice() % (text.size() + 1), dice() % 3, dice() % 3, letter);
    }
    // An exact fit, so that the sanitizer sees a read past the end.
    const std::vector<char> exact(text.begin(), text.end());
    const ParsedLayout parsed = parse_layout({exact.data(), exact.size()});
    if (parsed.problem != nullptr) continue;
    ++accepted;
    ASSERT_LE(parsed.layout.bits(), kMaxIdBits) << text;
    ASSERT_EQ(parse_layout(format_layout(parsed.layout).data()).layout, parsed.layout) << text;
  }
  EXPECT_GT(accepted, 1000);
}

}  // namespace
}  // namespace snowflake
