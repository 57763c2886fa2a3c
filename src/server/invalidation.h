// Tells a backend when what it read from the database may no longer hold.
#pragma once

#include <cstdint>

namespace snowflake {

// Rises when a transaction ends, a subtransaction rolls back, or a relation or role changes. A
// cache notes this value before it reads, and is good for as long as the value stays. Never 0.
inline uint64_t cache_generation = 1;

// The same, but it rises only when a relation changes, and so lasts across transactions.
inline uint64_t catalog_generation = 1;

void watch_for_invalidation();

}  // namespace snowflake
