// The database's owner has the rights over the extension's data that a superuser would otherwise.
#pragma once

#include "server/postgres.h"

extern "C" {
#include <catalog/pg_authid.h>
}

namespace snowflake {

inline bool owns_database() {
  return has_privs_of_role(GetUserId(), ROLE_PG_DATABASE_OWNER);
}

}  // namespace snowflake
