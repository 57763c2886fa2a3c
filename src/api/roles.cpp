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
namespace {

Datum role_named(const char* name) {
  const Oid role = get_role_oid(name, true);
  if (!OidIsValid(role) && *name != '\0') {
    ereport(WARNING, errcode(ERRCODE_UNDEFINED_OBJECT),
            errmsg("role \"%s\" does not exist, so what it was granted is now granted to no one",
                   excerpt(name)),
            errhint("Name a role again with short_code_grant_key() or idempotency_grant()."));
  }
  return ObjectIdGetDatum(role);
}

const char* name_of(Oid role) {
  const char* name = GetUserNameFromId(role, true);
  return name != nullptr ? name : "";
}

}  // namespace

SQL_FUNCTION(snowflake_role_in) {
  return role_named(PG_GETARG_CSTRING(0));
}

SQL_FUNCTION(snowflake_role_out) {
  PG_RETURN_CSTRING(pstrdup(name_of(PG_GETARG_OID(0))));
}

SQL_FUNCTION(snowflake_role_recv) {
  return role_named(received_text(fcinfo));
}

SQL_FUNCTION(snowflake_role_send) {
  return sent_text(name_of(PG_GETARG_OID(0)));
}

}  // namespace snowflake
