// Looks a key up in a unique B-tree index, outside the transaction's snapshot.
//
// A probe neither waits nor takes predicate locks, so it acts alike at every isolation level. It
// checks no privileges and no row security: that is the caller's job.
#pragma once

#include "server/postgres.h"

extern "C" {
#include <access/transam.h>
#include <executor/tuptable.h>
}

namespace snowflake {

struct Probe {
  // The row as it was last committed or as this transaction left it; null if there is none.
  HeapTuple row = nullptr;
  // Another transaction that is inserting, updating or deleting a row with this key.
  TransactionId writer = InvalidTransactionId;

  [[nodiscard]] bool is_busy() const { return TransactionIdIsValid(writer); }
};

// `key` has a value for each key column of the index.
Probe probe_index(Relation table, Relation index, std::span<const Datum> key);

// The same in a table's primary key.
Probe probe_primary_key(Relation table, std::span<const Datum> key);

}  // namespace snowflake
