// The unique indexes that decide whether a column can take a code.
#pragma once

#include <array>

#include "server/members.h"
#include "server/value_lock.h"

namespace snowflake {

// Raises an error unless a unique index holds exactly the column's values.
void require_unique_index(Relation table, const char* column_name);

// One for each index that a code was checked against.
class CodeLocks {
 public:
  // False if someone has it. Further indexes than it has room for are checked without a lock.
  [[nodiscard]] bool try_add(const ValueLock& lock) {
    if (count_ == locks_.size()) return true;
    if (!lock.try_keep()) return false;
    locks_[count_++] = lock;
    return true;
  }

  void give_up() {
    while (count_ > 0) locks_[--count_].give_up();
  }

 private:
  std::array<ValueLock, 8> locks_;
  size_t count_ = 0;
};

// Whether the code is free in each unique index that depends on this column alone, such as one on
// lower(column). Takes the locks that keep it so. `table` is not partitioned.
bool hold_if_free(Relation table, const char* column_name, Datum code, CodeLocks& locks);

}  // namespace snowflake
