// The server's base headers, and what differs between its versions outside planning.h and
// storage.h.
//
// Rules for code that includes this:
//  - ereport(ERROR) jumps past destructors. Only trivially destructible objects may be alive across
//    a call into the server; transaction abort releases locks and restores the user.
//  - Nothing throws: the library is built without exceptions.
// A build with WERROR=-Werror fails if either rule is broken.
#pragma once

// These come first because the server's headers redefine snprintf and its kin.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>

extern "C" {
// clang-format off
#include <postgres.h>
// clang-format on
#include <access/genam.h>
#include <catalog/pg_proc.h>
#include <catalog/storage.h>
#include <fmgr.h>
#include <mb/pg_wchar.h>
#include <miscadmin.h>
#include <nodes/nodeFuncs.h>
#include <storage/lmgr.h>
#include <storage/lwlock.h>
#include <storage/smgr.h>
#include <utils/acl.h>
#include <utils/guc.h>
#include <utils/syscache.h>
}

#if PG_VERSION_NUM < 150001 || PG_VERSION_NUM >= 200000
#error "snowflake needs PostgreSQL 15.1 to 19"
#endif

#ifndef __SIZEOF_INT128__
#error "snowflake needs a 64-bit architecture"
#endif

// Before 16, the server's own macros don't export a symbol from under -fvisibility=hidden.
#define SNOWFLAKE_EXPORT extern "C" __attribute__((visibility("default")))

// It came with the minor releases of November 2024.
#ifndef GUC_ALLOW_IN_PARALLEL
#define GUC_ALLOW_IN_PARALLEL 0
#endif

// From 16 on, the caller of an input function can ask for a report in place of an error.
#if PG_VERSION_NUM < 160000
#define errsave(context, ...) ereport(ERROR, static_cast<void>(context), __VA_ARGS__)
#endif

namespace snowflake {

// A tablespace, a database and a file number.
#if PG_VERSION_NUM >= 160000
using RelationFile = RelFileLocator;
#else
using RelationFile = RelFileNode;
#endif

// Whether the commit will store a file that this transaction made, so that nothing may log it.
inline bool skips_wal(RelationFile file) {
#if PG_VERSION_NUM >= 160000
  return RelFileLocatorSkippingWAL(file);
#else
  return RelFileNodeSkippingWAL(file);
#endif
}

#if PG_VERSION_NUM >= 190000
using CacheId = SysCacheIdentifier;
#else
using CacheId = int;
#endif

inline bool converts_to_utf8(int encoding) {
#if PG_VERSION_NUM < 190000
  if (encoding == PG_MULE_INTERNAL) return false;
#endif
  return encoding != PG_SQL_ASCII;
}

// A tranche names a lock's wait event. From 19 on, the server has a limited number, and raises an
// error past it.
inline int new_tranche([[maybe_unused]] const char* name) {
#if PG_VERSION_NUM >= 190000
  return LWLockNewTrancheId(name);
#else
  return LWLockNewTrancheId();
#endif
}

// Before 19, each backend must learn the name for itself.
inline void learn_tranche([[maybe_unused]] int tranche, [[maybe_unused]] const char* name) {
#if PG_VERSION_NUM < 190000
  LWLockRegisterTranche(tranche, name);
#endif
}

inline bool may_execute(Oid function) {
#if PG_VERSION_NUM >= 160000
  return object_aclcheck(ProcedureRelationId, function, GetUserId(), ACL_EXECUTE) == ACLCHECK_OK;
#else
  return pg_proc_aclcheck(function, GetUserId(), ACL_EXECUTE) == ACLCHECK_OK;
#endif
}

inline bool walk_expression(Node* node, bool (*walker)(Node*, void*), void* context) {
#if PG_VERSION_NUM >= 160000
  return expression_tree_walker_impl(node, walker, context);
#else
  return expression_tree_walker(
      node, reinterpret_cast<bool (*)()>(reinterpret_cast<void (*)()>(walker)), context);
#endif
}

inline bool walk_query(Query* query, bool (*walker)(Node*, void*), void* context, int flags) {
#if PG_VERSION_NUM >= 160000
  return query_tree_walker_impl(query, walker, context, flags);
#else
  return query_tree_walker(
      query, reinterpret_cast<bool (*)()>(reinterpret_cast<void (*)()>(walker)), context, flags);
#endif
}

// What the columns of a join stand for, or from 18 on those of a GROUP BY.
inline const List* expressions_of(const RangeTblEntry& entry) {
#if PG_VERSION_NUM >= 180000
  if (entry.rtekind == RTE_GROUP) return entry.groupexprs;
#endif
  return entry.rtekind == RTE_JOIN ? entry.joinaliasvars : NIL;
}

// Takes the exclusive lock if no one else holds any, ahead of those who wait for a lock of ours.
// Before 17, only a request that is willing to wait goes ahead of them. It does wait if a reader
// comes in the few microseconds after we looked.
inline bool try_lock_ahead_of_waiters(Oid relation) {
  if (ConditionalLockRelationOid(relation, AccessExclusiveLock)) return true;
#if PG_VERSION_NUM < 170000
  LOCKTAG tag;
  SET_LOCKTAG_RELATION(tag, MyDatabaseId, relation);
  int holders = 0;
  pfree(GetLockConflicts(&tag, AccessExclusiveLock, &holders));
  if (holders == 0) {
    LockRelationOid(relation, AccessExclusiveLock);
    return true;
  }
#endif
  return false;
}

inline IndexScanDesc begin_index_scan(Relation table, Relation index, Snapshot snapshot, int keys) {
#if PG_VERSION_NUM >= 190000
  return index_beginscan(table, index, snapshot, nullptr, keys, 0, 0);
#elif PG_VERSION_NUM >= 180000
  return index_beginscan(table, index, snapshot, nullptr, keys, 0);
#else
  return index_beginscan(table, index, snapshot, keys, 0);
#endif
}

}  // namespace snowflake
