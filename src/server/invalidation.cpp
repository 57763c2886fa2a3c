#include "server/invalidation.h"

#include "server/postgres.h"

extern "C" {
#include <access/xact.h>
#include <utils/inval.h>
#include <utils/syscache.h>
}

namespace snowflake {

void watch_for_invalidation() {
  RegisterXactCallback([](XactEvent, void*) { ++cache_generation; }, nullptr);
  RegisterSubXactCallback(
      [](SubXactEvent event, SubTransactionId, SubTransactionId, void*) {
        if (event == SUBXACT_EVENT_ABORT_SUB) ++cache_generation;
      },
      nullptr);
  CacheRegisterRelcacheCallback(
      [](Datum, Oid) {
        ++cache_generation;
        ++catalog_generation;
      },
      0);
  for (const CacheId cache : {AUTHOID, AUTHMEMROLEMEM}) {
    CacheRegisterSyscacheCallback(
        cache, [](Datum, CacheId, uint32) { ++cache_generation; }, 0);
  }
}

}  // namespace snowflake
