// How one of the extension's tables must be defined. A superuser can alter any table, and the
// library reads and writes rows without the executor's checks.
#pragma once

#include "server/postgres.h"

extern "C" {
#include <utils/rel.h>
}

namespace snowflake {

struct Shape {
  // Stands for snowflake_role, whose OID differs from one database to the next.
  static constexpr Oid kRoleType = InvalidOid;

  struct Column {
    const char* name;
    Oid type;
  };

  const char* name;
  std::span<const Column> columns;  // those of the primary key come first, in its order
  size_t key_size;

  // Raises an error that names the first difference.
  void check(Relation relation) const;
};

}  // namespace snowflake
