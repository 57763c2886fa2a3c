// The limits on what idempotency keys store. They apply when something is written, so that rows
// from an earlier release stay usable.
#pragma once

#include "idempotency/idempotency_store.h"

namespace snowflake {

// Raises an error if no stored scope or key can be this long. `name` says which it is.
void check_key_part(const char* name, std::string_view part);

// Raises an error if a new key is too long to restore into a UTF-8 database.
void check_stored_key(IdempotencyKey key);

// Raises an error if a jsonb would be too much for a dump. `name` says what it is.
void check_json(const char* name, std::optional<Datum> json);

// For each change to an unfinished key that this transaction has changed before. Raises an error
// at the limit.
void count_rewrite(IdempotencyKey key);

}  // namespace snowflake
