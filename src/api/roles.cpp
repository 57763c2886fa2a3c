// The type snowflake_role, by which the extension's tables refer to a role.
//
// Like regrole, it follows a rename and is dumped by name. Unlike regrole, it loads where the role
// is missing, so that a restore keeps every key, and it never dumps a dropped role's bare OID,
// which could be someone else's on another server.
#include "api/function.h"

extern "C" {
#include <utils/acl.h>
}

namespace snowflake {

SQL_FUNCTION(snowflake_role_in) {
  const char* name = PG_GETARG_CSTRING(0);
  const Oid role = get_role_oid(name, true);
  if (!OidIsValid(role) && *name != '\0') {
    ereport(WARNING, errcode(ERRCODE_UNDEFINED_OBJECT),
            errmsg("role \"%s\" does not exist, so what it was granted is now granted to no one",
                   excerpt(name)),
            errhint("Name a role again with short_code_grant_key() or idempotency_grant()."));
  }
  PG_RETURN_OID(role);
}

SQL_FUNCTION(snowflake_role_out) {
  const char* name = GetUserNameFromId(PG_GETARG_OID(0), true);
  PG_RETURN_CSTRING(name != nullptr ? name : pstrdup(""));
}

}  // namespace snowflake
