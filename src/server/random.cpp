#include "server/random.h"

#include "server/postgres.h"

namespace snowflake {

void fill_random(void* bytes, size_t size) {
  if (!pg_strong_random(bytes, size)) {
    ereport(ERROR, errcode(ERRCODE_INTERNAL_ERROR), errmsg("could not generate random values"));
  }
}

}  // namespace snowflake
