// What the SQL functions need to use the extension's tables.
#include "api/function.h"

extern "C" {
#include <access/relation.h>
}

namespace snowflake {

SQL_FUNCTION(snowflake_table) {
  const std::optional<Member> member = member_named(text_arg(fcinfo, 0));
  if (!member) PG_RETURN_NULL();
  Relation table = open_member(*member, AccessShareLock);
  const Oid oid = RelationGetRelid(table);
  relation_close(table, AccessShareLock);
  PG_RETURN_OID(oid);
}

SQL_FUNCTION(snowflake_utf8_length) {
  PG_RETURN_INT32(static_cast<int32_t>(utf8_size(text_arg(fcinfo, 0))));
}

}  // namespace snowflake
