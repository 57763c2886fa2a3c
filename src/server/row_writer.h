// Changes single rows of the extension's own tables, as logical replication does: with indexes,
// constraints and row triggers, but with no privilege check and no snapshot.
//
// SQL run as the table's owner would do too, but SQL finds a table by name. Whoever owns the schema
// could rename it and put a table with their own trigger in its place.
#pragma once

#include <initializer_list>

#include "server/postgres.h"

namespace snowflake {

struct Field {
  const char* column;
  std::optional<Datum> value;
};

// `old` is the row's latest version, which no one else may be changing; null to insert.
void store_row(Relation table, HeapTuple old, std::initializer_list<Field> fields);

void delete_row(Relation table, HeapTuple old);

}  // namespace snowflake
