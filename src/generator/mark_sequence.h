// The sequence that keeps this database's mark. Unlike a table, it ignores rollback.
#pragma once

#include "core/mark.h"
#include "server/members.h"

namespace snowflake {

class MarkSequence {
 public:
  MarkSequence();
  void close();

  // What this returns is on disk, even if its writer has not flushed it yet.
  [[nodiscard]] Mark read() const;

  // Keeps other writers out until close(), so that a read and a write act as one.
  void lock();

  // Writes and flushes. Needs lock().
  void write(Mark mark);

 private:
  Relation sequence_;
  bool locked_ = false;
};

}  // namespace snowflake
