// A table that is being widened, and what the call keeps for it.
#pragma once

#include "online/row_map.h"

namespace snowflake::online {

struct Shadow {
  Oid table = InvalidOid;
  const char* name = nullptr;  // the table's, for messages
  const List* wide_columns = NIL;
  MemoryContext memory = CurrentMemoryContext;  // for the stamps
  Oid copy = InvalidOid;
  Oid log = InvalidOid;
  const char* table_stamp = nullptr;
  const char* copy_stamp = nullptr;
  RowMap map{};

  // Makes the copy and the log, under a lock that keeps DDL out.
  void create();

  // Keeps writers out, if the caller doesn't yet, and starts the log.
  void start(Oid trigger_function);

  // Each opens its relation, and raises an error if that has changed since its stamp was taken.
  [[nodiscard]] Relation open_table(LOCKMODE lock) const;
  [[nodiscard]] Relation open_copy() const;

  void build_indexes();
};

[[noreturn]] void report_change(const char* table);

}  // namespace snowflake::online
