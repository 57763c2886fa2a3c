#include "server/members.h"

extern "C" {
#include <access/relation.h>
#include <utils/lsyscache.h>
}

namespace snowflake {

Relation Extension::open(const char* name, char kind, LOCKMODE mode) const {
  const Oid oid = get_relname_relid(name, get_func_namespace(function));
  Relation relation = OidIsValid(oid) ? try_relation_open(oid, mode) : nullptr;
  if (relation == nullptr || relation->rd_rel->relkind != kind) {
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
            errmsg("relation \"%s\" of extension \"snowflake\" does not exist", name),
            errhint("If it was renamed or moved to another schema, undo that."));
  }
  return relation;
}

}  // namespace snowflake
