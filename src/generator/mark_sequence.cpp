#include "generator/mark_sequence.h"

#include "server/clock.h"
#include "server/pause.h"

extern "C" {
#include <access/htup_details.h>
#include <access/relation.h>
#include <access/xlog.h>
#include <commands/sequence.h>
#include <storage/bufmgr.h>
#include <storage/lmgr.h>
#include <utils/fmgrprotos.h>
}

namespace snowflake {

MarkSequence::MarkSequence() : sequence_(open_member(Member::kMark, AccessShareLock)) {}

void MarkSequence::close() {
  if (locked_) {
    UnlockDatabaseObject(RelationRelationId, RelationGetRelid(sequence_), 0, ExclusiveLock);
  }
  relation_close(sequence_, AccessShareLock);
}

Mark MarkSequence::read() const {
  // Reading the page gives the value and its WAL position together, without a heavyweight lock.
  const Buffer buffer = ReadBuffer(sequence_, 0);
  LockBuffer(buffer, BUFFER_LOCK_SHARE);
  Page page = BufferGetPage(buffer);
  HeapTupleData tuple{};
  tuple.t_data =
      reinterpret_cast<HeapTupleHeader>(PageGetItem(page, PageGetItemId(page, FirstOffsetNumber)));
  const int64_t value = reinterpret_cast<Form_pg_sequence_data>(GETSTRUCT(&tuple))->last_value;
  const XLogRecPtr written_at = BufferGetLSNAtomic(buffer);
  UnlockReleaseBuffer(buffer);

  if (!RecoveryInProgress()) XLogFlush(written_at);
  return Mark::unpack(value);
}

void MarkSequence::lock() {
  LockDatabaseObject(RelationRelationId, RelationGetRelid(sequence_), 0, ExclusiveLock);
  locked_ = true;
}

void MarkSequence::write(Mark mark) {
  if (mark.until > Mark::kLatest) {
    ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
            errmsg("cannot make Snowflake ids for the time %s", time_text(mark.until)),
            errdetail("The mark holds no time after %s.", time_text(Mark::kLatest)),
            errhint("Correct the clock, then run: SELECT snowflake_reset();"));
  }
  pause_point("before write");
  // The caller needs no right to the sequence. After an error, the abort restores the user.
  Oid user = InvalidOid;
  int context = 0;
  GetUserIdAndSecContext(&user, &context);
  SetUserIdAndSecContext(sequence_->rd_rel->relowner, context | SECURITY_LOCAL_USERID_CHANGE);
  DirectFunctionCall2(setval_oid, ObjectIdGetDatum(RelationGetRelid(sequence_)),
                      Int64GetDatum(mark.pack()));
  SetUserIdAndSecContext(user, context);
  pause_point("after write");
  XLogFlush(XactLastRecEnd);
}

}  // namespace snowflake
