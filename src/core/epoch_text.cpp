#include "core/epoch_text.h"

#include <cstdio>
#include <optional>

#include "core/layout.h"

namespace snowflake {
namespace {

namespace chrono = std::chrono;

constexpr const char* kBadForm =
    "must be an ISO 8601 date such as 2023-01-01T00:00:00Z, or Unix milliseconds";

std::optional<UnixMs> midnight_of(int64_t year, int64_t month, int64_t day) {
  const chrono::year_month_day date{chrono::year{static_cast<int>(year)},
                                    chrono::month{static_cast<unsigned>(month)},
                                    chrono::day{static_cast<unsigned>(day)}};
  if (!date.ok()) return std::nullopt;
  return chrono::sys_days{date};
}

constexpr bool is_likely_year(int64_t year) {
  return year >= 1900 && year < 2200;
}

bool is_likely_date(int64_t yyyymmdd) {
  const int64_t year = yyyymmdd / 10'000;
  return is_likely_year(year) && midnight_of(year, yyyymmdd / 100 % 100, yyyymmdd % 100);
}

// Whether a number that is valid as Unix milliseconds was probably meant as something else.
bool is_ambiguous(Scanner::Number number) {
  switch (number.digits) {
    case 4:
      return is_likely_year(number.value);
    case 8:
      return is_likely_date(number.value);
    case 9:
    case 10:
      return true;  // Unix seconds
    case 14:
      return is_likely_date(number.value / 1'000'000);
    default:
      return false;
  }
}

// Reads exactly two digits that don't exceed `most`; -1 otherwise.
int64_t scan_pair(Scanner& in, int64_t most) {
  const Scanner::Number number = in.take_number(2);
  return number.digits == 2 && number.value <= most ? number.value : -1;
}

// Reads "Thh:mm[:ss[.fff]]" or the same after spaces; no time at all is midnight.
std::optional<Millis> scan_time_of_day(Scanner& in) {
  Scanner ahead = in;
  if (!ahead.take('t')) ahead.skip_spaces();
  if (!ahead.at_digit()) return Millis{0};
  in = ahead;
  const int64_t hours = scan_pair(in, 23);
  const int64_t minutes = in.take(':') ? scan_pair(in, 59) : -1;
  const bool has_seconds = in.take(':');
  const int64_t seconds = has_seconds ? scan_pair(in, 59) : 0;
  const int64_t millis = has_seconds ? in.take_thousandths() : 0;
  if (hours < 0 || minutes < 0 || seconds < 0 || millis < 0) return std::nullopt;
  return chrono::hours{hours} + chrono::minutes{minutes} + chrono::seconds{seconds} +
         Millis{millis};
}

// Reads "Z", "UTC", "GMT" or "+hh[[:]mm]"; no zone at all is UTC.
std::optional<Millis> scan_zone(Scanner& in) {
  Scanner ahead = in;
  ahead.skip_spaces();
  if (ahead.take_word("z") || ahead.take_word("utc") || ahead.take_word("gmt")) {
    in = ahead;
    return Millis{0};
  }
  const bool west = ahead.take('-');
  if (!west && !ahead.take('+')) return Millis{0};
  in = ahead;
  const int64_t hours = scan_pair(in, 15);
  const int64_t minutes = in.take(':') || in.at_digit() ? scan_pair(in, 59) : 0;
  if (hours < 0 || minutes < 0) return std::nullopt;
  const Millis offset = chrono::hours{hours} + chrono::minutes{minutes};
  return west ? -offset : offset;
}

const char* scan_date_after_year(Scanner& in, int64_t year, char separator, UnixMs& epoch) {
  const Scanner::Number month = in.take_number(2);
  const Scanner::Number day = in.take(separator) ? in.take_number(2) : Scanner::Number{0, 0};
  if (month.digits == 0 || day.digits == 0 || in.at_digit()) return kBadForm;
  const std::optional<UnixMs> midnight = midnight_of(year, month.value, day.value);
  if (!midnight) return "is not a date in the calendar";
  const std::optional<Millis> time = scan_time_of_day(in);
  if (!time) return "needs a time of day as hh:mm or hh:mm:ss, in whole milliseconds";
  const std::optional<Millis> zone = scan_zone(in);
  if (!zone) return "needs a time zone as Z or an offset such as +08:00";
  epoch = *midnight + *time - *zone;
  return nullptr;
}

}  // namespace

const char* scan_epoch(Scanner& in, UnixMs& epoch, bool& is_number) {
  const Scanner::Number number = in.take_number();
  const char separator = in.done() ? '\0' : in.rest().front();
  is_number = in.at_boundary();
  if (number.digits == 4 && (in.take('-') || in.take('/') || in.take('.'))) {
    if (const char* problem = scan_date_after_year(in, number.value, separator, epoch)) {
      return problem;
    }
  } else if (number.digits == 0) {
    return kBadForm;
  } else if (in.at_boundary() && is_ambiguous(number)) {
    return "is ambiguous: it could be a year, a date or Unix seconds; write it as 2023-01-01";
  } else {
    epoch = unix_ms(number.value);
  }
  if (!in.at_boundary()) return kBadForm;
  return epoch < kMinEpoch || epoch > kMaxEpoch ? "must be in the years 1 to 9999" : nullptr;
}

std::array<char, 48> format_epoch(UnixMs epoch) {
  const chrono::sys_days midnight = chrono::floor<chrono::days>(epoch);
  const chrono::year_month_day date{midnight};
  const auto ms = static_cast<unsigned>((epoch - midnight).count());

  std::array<char, 5> fraction{};
  if (ms % 1000 != 0) std::snprintf(fraction.data(), fraction.size(), ".%03u", ms % 1000);
  std::array<char, 48> text{};
  std::snprintf(text.data(), text.size(), "%04d-%02u-%02uT%02u:%02u:%02u%sZ",
                static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                static_cast<unsigned>(date.day()), ms / 3'600'000, ms / 60'000 % 60, ms / 1000 % 60,
                fraction.data());
  return text;
}

}  // namespace snowflake
