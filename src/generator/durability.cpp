#include "generator/durability.h"

#include "server/clock.h"

extern "C" {
#include <access/xact.h>
#include <access/xlog.h>
#include <access/xloginsert.h>
#include <catalog/pg_control.h>
#include <replication/syncrep.h>
#include <replication/walsender.h>
#include <replication/walsender_private.h>
#include <storage/lwlock.h>
}

namespace snowflake {
namespace {

// The shared flag follows a reload even while this backend is in the middle of a statement.
bool has_synchronous_standbys() {
  const bool named = SyncRepStandbyNames != nullptr && *SyncRepStandbyNames != '\0';
  const volatile WalSndCtlData& senders = *WalSndCtl;
#ifdef SYNC_STANDBY_DEFINED  // from the minor releases of May 2025
  const bits8 status = senders.sync_standbys_status;
  return (status & SYNC_STANDBY_INIT) != 0 ? (status & SYNC_STANDBY_DEFINED) != 0 : named;
#else
  return named && senders.sync_standbys_defined;
#endif
}

XLogRecPtr confirmed_by_standbys() {
  const bool written_is_enough = synchronous_commit == SYNCHRONOUS_COMMIT_REMOTE_WRITE;
  LWLockAcquire(SyncRepLock, LW_SHARED);
  const XLogRecPtr position =
      WalSndCtl->lsn[written_is_enough ? SYNC_REP_WAIT_WRITE : SYNC_REP_WAIT_FLUSH];
  LWLockRelease(SyncRepLock);
  return position;
}

// A standby that has just become synchronous confirms nothing until it is sent something.
void prompt_standbys() {
  static char nothing = 0;
  XLogBeginInsert();
  XLogRegisterData(&nothing, sizeof nothing);
  XLogFlush(XLogInsert(RM_XLOG_ID, XLOG_NOOP));
}

}  // namespace

bool needs_standby() {
  return SyncRepRequested() && has_synchronous_standbys();
}

XLogRecPtr durable_wal_position() {
  const XLogRecPtr flushed = GetFlushRecPtr(nullptr);
  return needs_standby() ? std::min(flushed, confirmed_by_standbys()) : flushed;
}

// The server's own wait is for commits: it takes a cancel for success.
void make_durable(XLogRecPtr position) {
  XLogFlush(position);
  constexpr Micros kShortestNap{100};
  constexpr Micros kLongestNap = Millis{20};
  constexpr Micros kPatience = Millis{100};
  for (Micros slept{0}; needs_standby() && confirmed_by_standbys() < position;) {
    const bool was_patient = slept < kPatience;
    slept += sleep_for(std::clamp(slept / 4, kShortestNap, kLongestNap), WAIT_EVENT_SYNC_REP);
    if (was_patient && slept >= kPatience) prompt_standbys();
  }
}

}  // namespace snowflake
