// Finding and changing rows of a catalog, by OIDs.
#pragma once

#include <array>

#include "server/postgres.h"

extern "C" {
#include <access/htup_details.h>
#include <access/table.h>
#include <catalog/indexing.h>
#include <utils/fmgroids.h>
}

namespace snowflake {

struct OidIn {
  AttrNumber column;
  Oid value;
};

// Calls visit(row) for each row that has these values in an index's columns, until it returns
// false.
template <size_t kCount, typename Visit>
void scan_catalog(Relation catalog, Oid index, const std::array<OidIn, kCount>& wanted,
                  Visit&& visit) {
  std::array<ScanKeyData, kCount> keys;
  for (size_t i = 0; i < kCount; ++i) {
    ScanKeyInit(&keys[i], wanted[i].column, BTEqualStrategyNumber, F_OIDEQ,
                ObjectIdGetDatum(wanted[i].value));
  }
  SysScanDesc scan = systable_beginscan(catalog, index, true, nullptr, kCount, keys.data());
  while (HeapTuple row = systable_getnext(scan)) {
    if (!visit(row)) break;
  }
  systable_endscan(scan);
}

// A copy of the row with this OID, for a catalog that has no cache. Null if there is none.
inline HeapTuple catalog_row(Relation catalog, Oid index, Oid id) {
  HeapTuple copy = nullptr;
  scan_catalog(catalog, index, std::array{OidIn{1, id}}, [&](HeapTuple row) {
    copy = heap_copytuple(row);
    return false;
  });
  return copy;
}

// Has `change` edit the row's fixed part. The caller has locked the object.
template <typename Form, typename Change>
void update_row(Oid catalog, CacheId cache, Oid id, Change&& change) {
  Relation open = table_open(catalog, RowExclusiveLock);
  HeapTuple row = SearchSysCacheCopy1(cache, ObjectIdGetDatum(id));
  if (row == nullptr) elog(ERROR, "cache lookup failed for object %u", id);
  change(*reinterpret_cast<Form*>(GETSTRUCT(row)));
  CatalogTupleUpdate(open, &row->t_self, row);
  table_close(open, RowExclusiveLock);
}

}  // namespace snowflake
