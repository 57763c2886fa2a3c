// The table of idempotency keys, read and written outside the transaction's snapshot.
#pragma once

#include "server/index_probe.h"
#include "server/members.h"
#include "server/value_lock.h"

extern "C" {
#include <datatype/timestamp.h>
#include <storage/lmgr.h>
}

namespace snowflake {

struct IdempotencyKey {
  std::string_view scope;
  std::string_view key;

  [[nodiscard]] uint32 hash() const {
    return hash_combine(ValueLock::hash_of(scope), ValueLock::hash_of(key));
  }
};

struct IdempotencyRecord {
  int64_t token;
  TimestampTz expires_at;
  std::optional<TimestampTz> leased_until;  // null once the work is done
  std::optional<Datum> request;             // jsonb
  std::optional<Datum> response;            // jsonb

  [[nodiscard]] bool is_done() const { return !leased_until.has_value(); }
};

struct IdempotencyState : Probe {
  std::optional<IdempotencyRecord> record;  // what `row` holds
};

class IdempotencyStore {
 public:
  // Raises an error unless the current user may use idempotency keys.
  explicit IdempotencyStore(LOCKMODE mode);
  void close();

  // Hands the key's state to `action`, and keeps other writers of the key out until that returns.
  // After that an uncommitted row shows who holds the key, so no lock is kept for each claim.
  template <typename Action>
  void inspect(IdempotencyKey key, LOCKMODE mode, Action&& action) {
    ValueLock{RelationGetRelid(table_), key.hash()}.hold_during(mode, [&] { action(read(key)); });
  }

  // Like inspect(), but first waits for any other transaction that is changing the key.
  template <typename Action>
  void change(IdempotencyKey key, Action&& action) {
    for (TransactionId writer = InvalidTransactionId;;) {
      inspect(key, AccessExclusiveLock, [&](const IdempotencyState& state) {
        writer = state.writer;
        if (!state.is_busy()) action(state);
      });
      if (!TransactionIdIsValid(writer)) return;
      XactLockTableWait(writer, nullptr, nullptr, XLTW_None);
    }
  }

  // Call these two from inspect(), under AccessExclusiveLock, on a key that is not busy.
  void write(IdempotencyKey key, const IdempotencyState& state, const IdempotencyRecord& record);
  void erase(const IdempotencyState& state);

  // Returns how many expired keys it deleted.
  size_t purge(TimestampTz now, size_t batch);

 private:
  [[nodiscard]] IdempotencyState read(IdempotencyKey key) const;

  Relation table_;
};

}  // namespace snowflake
