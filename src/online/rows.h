// Bringing a shadow's rows level with its table's.
//
// A client's snapshot can be older than these writes, and it reads the shadow's file after the
// swap. So rows are stored frozen and removed without a trace. No rollback undoes either, and after
// an error the shadow is good only for dropping.
#pragma once

#include "online/shadow.h"

namespace snowflake::online {

// Copies all rows, and leaves the indexes as they are. `what` is for notices.
void fill(Shadow& shadow, const char* what);

// Applies the changes that were logged since, and returns their number.
int64_t catch_up(std::span<Shadow> shadows);

// So many are applied in a few milliseconds.
inline constexpr int64_t kFewChanges = 500;

// Repeats a round of catching up until few changes are left, or their number no longer falls.
template <typename Round>
void repeat_while_many(Round&& round) {
  for (int64_t last = INT64_MAX, now = round(); now > kFewChanges && now < last; now = round()) {
    last = now;
  }
}

// Catches up, and raises an error unless the shadow then has exactly the table's rows.
void compare(Shadow& shadow, const char* what);

// The changes in the log, counted no further than past `enough`.
int64_t count_pending(const Shadow& shadow, int64_t enough);

}  // namespace snowflake::online
