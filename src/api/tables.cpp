// What the SQL functions need to use tables.
#include "api/function.h"
#include "server/clock.h"

extern "C" {
#include <access/relation.h>
#include <storage/lmgr.h>
#include <storage/proc.h>
#include <tcop/utility.h>
#include <utils/acl.h>
#include <utils/syscache.h>
}

namespace snowflake {
namespace {

// For when writers are locked out already. This stays out of the lock's queue: with us in it, a
// client that has read the relation and goes on to write it would fail as deadlocked at once.
void await_gap_between_readers(Oid relation) {
  constexpr Micros kNap{100};
  for (Micros slept{0}; !try_lock_ahead_of_waiters(relation); slept += sleep_for(kNap)) {
    if (LockTimeout > 0 && slept >= Millis{LockTimeout}) {
      ereport(ERROR, errcode(ERRCODE_LOCK_NOT_AVAILABLE),
              errmsg("could not lock relation %u within the lock timeout", relation));
    }
  }
}

}  // namespace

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
    const std::string_view whom = text_arg(fcinfo, 1);
    if (whom == "readers too") {
      await_gap_between_readers(relation);
    } else {
      LockRelationOid(relation, whom == "writers" ? ShareLock : AccessExclusiveLock);
    }
    CHECK_FOR_INTERRUPTS();  // a timeout that came with the lock belongs to this call
  }
  PG_RETURN_VOID();
}

SQL_FUNCTION(snowflake_utf8_length) {
  PG_RETURN_INT32(static_cast<int32_t>(utf8_size(text_arg(fcinfo, 0))));
}

}  // namespace snowflake
