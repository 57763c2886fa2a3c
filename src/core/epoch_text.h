// A layout's epoch as text. The server's own date parser won't do: it depends on DateStyle and
// TimeZone and knows words such as "now", while a layout must mean one thing everywhere.
#pragma once

#include <array>

#include "core/scanner.h"
#include "core/time.h"

namespace snowflake {

// Reads a date with the year first, or Unix milliseconds, and tells which in `is_number`. Returns
// what is wrong with it, or null.
const char* scan_epoch(Scanner& in, UnixMs& epoch, bool& is_number);

// ISO 8601 in UTC, with milliseconds only if there are any; NUL-terminated.
std::array<char, 48> format_epoch(UnixMs epoch);

}  // namespace snowflake
