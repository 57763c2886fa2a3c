#include "online/shadow.h"

#include "online/change_log.h"
#include "online/hidden.h"
#include "online/stamps.h"
#include "server/storage.h"

extern "C" {
#include <access/table.h>
#include <access/xact.h>
#include <catalog/catalog.h>
#include <catalog/pg_am.h>
#include <utils/memutils.h>
}

namespace snowflake::online {
namespace {

Relation open_unchanged(Oid relation, LOCKMODE lock, const char* stamp, const char* name) {
  Relation open = try_table_open(relation, lock);
  if (open == nullptr || std::strcmp(storage_stamp(open), stamp) != 0) report_change(name);
  return open;
}

// The plan has refused most of this, but under no lock.
void check_table(Relation table) {
  if (table->rd_rel->relam != HEAP_TABLE_AM_OID || IsSystemRelation(table) ||
      !has_privs_of_role(GetUserId(), table->rd_rel->relowner)) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("\"%s\" is not an ordinary table of yours", RelationGetRelationName(table)));
  }
}

const char* stamp_of(Oid relation, MemoryContext memory) {
  Relation open = table_open(relation, NoLock);
  const char* stamp = MemoryContextStrdup(memory, storage_stamp(open));
  table_close(open, NoLock);
  return stamp;
}

}  // namespace

void Shadow::create() {
  Relation open = table_open(table, ShareUpdateExclusiveLock);
  check_table(open);
  copy = make_shadow(open, wide_columns);
  log = make_log(open);
  table_close(open, NoLock);
}

void Shadow::start(Oid trigger_function) {
  Relation open = table_open(table, ShareRowExclusiveLock);
  start_logging(open, trigger_function, log, copy);
  table_close(open, NoLock);
  table_stamp = stamp_of(table, memory);
  copy_stamp = stamp_of(copy, memory);
}

Relation Shadow::open_table(LOCKMODE lock) const {
  return open_unchanged(table, lock, table_stamp, name);
}

// The lock keeps VACUUM and ANALYZE out.
Relation Shadow::open_copy() const {
  return open_unchanged(copy, ExclusiveLock, copy_stamp, name);
}

void Shadow::build_indexes() {
  Relation open = open_copy();
  const List* indexes = RelationGetIndexList(open);
  for (int i = 0; i < list_length(indexes); ++i) {
    rebuild_index(list_nth_oid(indexes, i));
    CommandCounterIncrement();
  }
  table_close(open, NoLock);
  copy_stamp = stamp_of(copy, memory);
}

void report_change(const char* table) {
  ereport(
      ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
      errmsg("table %s was changed while it was being widened", table),
      errdetail("Its columns, checks, indexes, files, owner, partitions or references differ, or "
                "changes to its rows may have gone unlogged."),
      errhint("Stop migrations and jobs that truncate or make partitions, and call again."));
}

}  // namespace snowflake::online
