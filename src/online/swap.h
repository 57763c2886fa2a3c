// Under all locks: run conversion's plan on empty files, and put the shadows' in.
#pragma once

#include "online/request.h"
#include "online/shadow.h"

namespace snowflake::online {

// One try, within one transaction. All that takes time happens before clients are locked out.
class Swap {
 public:
  // Keeps DDL and VACUUM out, makes the plan, and the stand-ins that have the empty files.
  Swap(const Request& request, std::span<Shadow> shadows);

  // Locks everyone out. If the time runs out, returns the relation that was busy.
  [[nodiscard]] Oid lock(TimestampTz give_up_at) const;

  // False if the plan may be out of date, as after a GRANT.
  [[nodiscard]] bool is_current() const;

  // These need the locks. The first ends with the tables wide, and with the shadows' rows.
  void run() const;
  void refresh_views() const;

  // In place of those, so that the transaction can commit.
  void abandon() const;

  // Of Statement.
  [[nodiscard]] const List* plan() const { return plan_; }

 private:
  struct Emptied {
    Oid table;
    const char* name;
    const Shadow* shadow;  // null if it keeps its own files
    Oid stand_in;
    const char* constraints;
  };

  static void put_files_in(const Emptied& emptied);

  List* locked_ = NIL;
  List* plan_ = NIL;
  std::span<Emptied> tables_;
};

}  // namespace snowflake::online
