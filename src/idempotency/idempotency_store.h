// The table of idempotency keys, read and written outside the transaction's snapshot.
#pragma once

#include "server/index_probe.h"
#include "server/members.h"
#include "server/value_lock.h"

extern "C" {
#include <datatype/timestamp.h>
}

namespace snowflake {

struct IdempotencyKey {
  std::string_view scope;
  std::string_view key;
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
  IdempotencyStore(Extension extension, LOCKMODE mode);
  void close();

  // Hands the key's state to `action`, and keeps other writers of the key out until that returns.
  // After that an uncommitted row shows who holds the key, so no lock is kept for each claim.
  template <typename Action>
  void inspect(IdempotencyKey key, LOCKMODE mode, Action&& action) {
    const uint32 hash = hash_combine(ValueLock::hash_of(key.scope), ValueLock::hash_of(key.key));
    ValueLock{RelationGetRelid(table_), 0, hash}.hold_during(mode, [&] { action(read(key)); });
  }

  // Call this from inspect(), under AccessExclusiveLock, on a key that is not busy.
  void write(IdempotencyKey key, const IdempotencyState& state, const IdempotencyRecord& record);

  // Returns how many expired keys it deleted.
  size_t purge(TimestampTz now, size_t batch);

 private:
  [[nodiscard]] IdempotencyState read(IdempotencyKey key) const;

  Extension extension_;
  Relation table_;
};

}  // namespace snowflake
