// Access to the extension's own relations.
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

// Runs `action` with the rights of the relation's owner. After an error, the abort restores the
// user.
template <typename Action>
void as_owner_of(Relation relation, Action&& action) {
  Oid user = InvalidOid;
  int context = 0;
  GetUserIdAndSecContext(&user, &context);
  SetUserIdAndSecContext(relation->rd_rel->relowner, context | SECURITY_LOCAL_USERID_CHANGE);
  action();
  SetUserIdAndSecContext(user, context);
}

}  // namespace snowflake
