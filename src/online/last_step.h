// The tries to swap the shadows in. One that gives up has changed only the shadows, and commits.
#pragma once

#include "online/patience.h"
#include "online/swap.h"

namespace snowflake::online {

class LastStep {
 public:
  LastStep(const Request& request, std::span<Shadow> shadows);

  // Shows now what a try would refuse hours later, if the locks come at once. It keeps nothing.
  void rehearse() const;

  // Returns whether the tables are wide. If not, commit, and call outwait() before the next try.
  bool try_once();
  void outwait();

  // After a try that succeeded. The plan, of Statement, lasts as long as this object's memory.
  [[nodiscard]] const List* plan() const { return plan_; }
  [[nodiscard]] TimestampTz locked_at() const { return locked_at_; }

 private:
  [[nodiscard]] bool has_more_pending_than(int64_t most) const;
  bool is_log_too_long();
  bool finish(const Swap& swap);

  const Request& request_;
  std::span<Shadow> shadows_;
  MemoryContext memory_ = CurrentMemoryContext;
  Patience patience_;
  std::optional<Oid> busy_;  // what the last try couldn't lock; invalid if that is not known
  int long_logs_ = 0;
  List* plan_ = NIL;
  TimestampTz locked_at_ = 0;
};

}  // namespace snowflake::online
