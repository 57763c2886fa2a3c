#include "server/members.h"

extern "C" {
#include <access/htup_details.h>
#include <access/relation.h>
#include <parser/parse_relation.h>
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

AttrNumber column_number(Relation table, const char* name) {
  const int column = attnameAttNum(table, name, false);
  if (column == InvalidAttrNumber) {
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
            errmsg("column \"%s\" of relation \"%s\" does not exist", name,
                   RelationGetRelationName(table)));
  }
  return static_cast<AttrNumber>(column);
}

std::optional<Datum> column_of(Relation table, HeapTuple row, const char* name) {
  bool is_null = false;
  const Datum value =
      heap_getattr(row, column_number(table, name), RelationGetDescr(table), &is_null);
  return is_null ? std::nullopt : std::optional{value};
}

}  // namespace snowflake
