// A heavyweight lock on a value in a table, for the moment between finding it absent and storing
// it.
#pragma once

#include "server/postgres.h"

extern "C" {
#include <common/hashfn.h>
#include <storage/lock.h>
#include <utils/resowner.h>
}

namespace snowflake {

// It is not an advisory lock, so it can't clash with an application's. Two values with the same
// hash share a lock, which costs a short wait or another draw.
class ValueLock {
 public:
  ValueLock() = default;
  // The tag is that of a row which can't exist, because tools take an object's tag for a catalog's.
  ValueLock(Oid relation, uint32 hash) {
    SET_LOCKTAG_TUPLE(tag_, MyDatabaseId, relation, hash, InvalidOffsetNumber);
  }

  static uint32 hash_of(std::string_view value) {
    return hash_bytes(reinterpret_cast<const unsigned char*>(value.data()),
                      static_cast<int>(value.size()));
  }

  // Runs `action` under the lock, waiting for it if need be.
  template <typename Action>
  void hold_during(LOCKMODE mode, Action&& action) const {
    LockAcquire(&tag_, mode, false, false);
    action();
    LockRelease(&tag_, mode, false);
  }

  // Takes the lock until give_up() or the end of the top transaction. False if anyone has it
  // already, this backend included.
  [[nodiscard]] bool try_keep() const {
    ResourceOwner owner = std::exchange(CurrentResourceOwner, TopTransactionResourceOwner);
    const LockAcquireResult result = LockAcquire(&tag_, ExclusiveLock, false, true);
    CurrentResourceOwner = owner;
    if (result != LOCKACQUIRE_OK && result != LOCKACQUIRE_NOT_AVAIL) give_up();
    return result == LOCKACQUIRE_OK;
  }

  void give_up() const {
    ResourceOwner owner = std::exchange(CurrentResourceOwner, TopTransactionResourceOwner);
    LockRelease(&tag_, ExclusiveLock, false);
    CurrentResourceOwner = owner;
  }

 private:
  LOCKTAG tag_{};
};

}  // namespace snowflake
