// What the SQL functions need to use tables.
#include "api/function.h"

extern "C" {
#include <access/relation.h>
#include <storage/lmgr.h>
#include <tcop/utility.h>
#include <utils/acl.h>
#include <utils/syscache.h>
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

// For the owner, and for whoever LOCK TABLE would allow. Any other relation is left for the DDL
// that needs it, which has checks of its own.
SQL_FUNCTION(snowflake_lock) {
  PreventCommandIfReadOnly("snowflake_convert()");
  const Oid relation = PG_GETARG_OID(0);
  HeapTuple row = SearchSysCache1(RELOID, ObjectIdGetDatum(relation));
  if (row == nullptr) PG_RETURN_VOID();
  const Oid owner = reinterpret_cast<Form_pg_class>(GETSTRUCT(row))->relowner;
  ReleaseSysCache(row);
  if (has_privs_of_role(GetUserId(), owner) ||
      pg_class_aclcheck(relation, GetUserId(), ACL_DELETE | ACL_TRUNCATE) == ACLCHECK_OK) {
    LockRelationOid(relation, PG_GETARG_BOOL(1) ? ShareLock : AccessExclusiveLock);
    CHECK_FOR_INTERRUPTS();  // a timeout that came with the lock belongs to this call
  }
  PG_RETURN_VOID();
}

SQL_FUNCTION(snowflake_utf8_length) {
  PG_RETURN_INT32(static_cast<int32_t>(utf8_size(text_arg(fcinfo, 0))));
}

}  // namespace snowflake
