// Reading pg_depend.
#pragma once

#include "server/catalog_row.h"

extern "C" {
#include <catalog/pg_depend.h>
}

namespace snowflake {

// Calls visit(row) for all that depends on an object, until it returns false.
template <typename Visit>
void for_each_dependent(Oid catalog_of_object, Oid object, Visit&& visit) {
  const std::array wanted{OidIn{Anum_pg_depend_refclassid, catalog_of_object},
                          OidIn{Anum_pg_depend_refobjid, object}};
  Relation catalog = table_open(DependRelationId, AccessShareLock);
  scan_catalog(catalog, DependReferenceIndexId, wanted, [&](HeapTuple row) {
    return visit(*reinterpret_cast<const FormData_pg_depend*>(GETSTRUCT(row)));
  });
  table_close(catalog, AccessShareLock);
}

}  // namespace snowflake
