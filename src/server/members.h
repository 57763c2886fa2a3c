// Finding the extension's relations, and columns, by name.
#pragma once

#include "server/postgres.h"

extern "C" {
#include <utils/rel.h>
}

namespace snowflake {

// The extension as seen from one of its functions, whose schema holds the other members too.
struct Extension {
  Oid function;

  // Raises an error unless the relation is there and of that relkind.
  [[nodiscard]] Relation open(const char* name, char kind, LOCKMODE mode) const;
};

// Raises an error if there is no such column.
AttrNumber column_number(Relation table, const char* name);

// A row's value in the column of that name; null for NULL.
std::optional<Datum> column_of(Relation table, HeapTuple row, const char* name);

}  // namespace snowflake
