#include "planner/bulk_ids.h"

#include "planner/expressions.h"
#include "server/symbols.h"
#include "server/tree.h"

extern "C" {
#include <access/htup_details.h>
#include <access/table.h>
#include <access/transam.h>
#include <catalog/namespace.h>
#include <catalog/pg_inherits.h>
#include <catalog/pg_language.h>
#include <catalog/pg_trigger.h>
#include <rewrite/rewriteHandler.h>
#include <tcop/pquery.h>
#include <utils/partcache.h>
#include <utils/rel.h>
}

namespace snowflake::bulk_ids {
namespace {

// Making a value of a domain runs its checks, and an input function can be told to make one.
bool is_plain_type(Oid type) {
  if (type < FirstGenbkiObjectId) return type != CSTRINGOID;
  const Oid element = get_element_type(type);
  const char kind = get_typtype(OidIsValid(element) ? element : type);
  return kind == TYPTYPE_BASE || kind == TYPTYPE_ENUM;
}

bool may_run_others_code(Oid function, void* /*context*/) {
  HeapTuple row = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
  if (row == nullptr) return true;
  const auto& form = *reinterpret_cast<Form_pg_proc>(GETSTRUCT(row));
  // Some of the server's, such as pg_input_is_valid(), take the name of a type.
  const bool is_plain = function < FirstGenbkiObjectId
                            ? !std::string_view{NameStr(form.proname)}.starts_with("pg_")
                            : form.prolang == ClanguageId;
  const bool is_safe = form.proparallel == PROPARALLEL_SAFE;
  ReleaseSysCache(row);
  return !is_plain || !is_safe;
}

bool is_plain_source(const RangeTblEntry& entry) {
  if (entry.rtekind != RTE_RELATION) return true;
  return entry.relkind != RELKIND_FOREIGN_TABLE && !has_subclass(entry.relid);
}

// Counts the calls of snowflake_nextval() in what it is shown, as long as all else is plain.
class Survey {
 public:
  [[nodiscard]] bool found_one_call() const { return is_plain_ && calls_ == 1; }

  void add(const void* tree, const Query* insert = nullptr) {  // NOLINT(misc-no-recursion)
    walk_tree(static_cast<const Node*>(tree), {}, [&](const Node* node, const Scope& /*scope*/) {
      if (const auto* query = NODE_AS(Query, node)) {
        add_sources(*query);
        is_plain_ &= query == insert || query->commandType == CMD_SELECT;
      } else if (symbol_called(node) == "snowflake_nextval") {
        ++calls_;
      } else {
        is_plain_ &= is_plain(node);
      }
      return is_plain_;
    });
  }

  // What runs for each row that is stored in a table, apart from defaults.
  void add_table(Relation table) {
    // A partition is locked only once a row goes there, and could get a trigger until then.
    is_plain_ &= table->rd_rel->relkind == RELKIND_RELATION;
    for (int i = 0; table->trigdesc != nullptr && i < table->trigdesc->numtriggers; ++i) {
      const Trigger& trigger = table->trigdesc->triggers[i];
      const bool checks_a_key = trigger.tgisinternal && trigger.tgfoid < FirstGenbkiObjectId;
      is_plain_ &= checks_a_key || !TRIGGER_FOR_INSERT(trigger.tgtype);
    }
    for (int i = 0; i < table->rd_att->natts; ++i) {
      const FormData_pg_attribute& column = *TupleDescAttr(table->rd_att, i);
      is_plain_ &= is_plain_type(column.atttypid);
      if (column.attgenerated != '\0') add(build_column_default(table, column.attnum));
    }
    const TupleConstr* constraints = table->rd_att->constr;
    for (int i = 0; constraints != nullptr && i < constraints->num_check; ++i) {
      add(stringToNode(constraints->check[i].ccbin));
    }
    add(RelationGetPartitionQual(table));
    const List* indexes = RelationGetIndexList(table);
    for (int i = 0; i < list_length(indexes); ++i) {
      Relation index = index_open(list_nth_oid(indexes, i), RowExclusiveLock);
      add(RelationGetIndexExpressions(index));
      add(RelationGetIndexPredicate(index));
      index_close(index, NoLock);
    }
  }

 private:
  void add_sources(const Query& query) {  // NOLINT(misc-no-recursion): walk_tree checks the stack
    for (int i = 0; i < list_length(query.rtable); ++i) {
      const RangeTblEntry& entry = *list_nth_node(RangeTblEntry, query.rtable, i);
      is_plain_ &= is_plain_source(entry);
      add(expressions_of(entry));
    }
  }

  static bool is_plain(const Node* node) {
    switch (nodeTag(node)) {
      case T_CaseWhen:
      case T_CommonTableExpr:
      case T_FromExpr:
      case T_InferenceElem:
      case T_JoinExpr:
      case T_List:
      case T_OnConflictExpr:  // DO UPDATE, which can cascade, has a whole row: no plain type
      case T_RangeTblRef:
      case T_SetOperationStmt:
      case T_TargetEntry:
      case T_WithCheckOption:
        return true;
      case T_RangeTblFunction:
        return NODE_AS(RangeTblFunction, node)->funccoltypes == NIL;
      case T_Aggref:
      case T_ArrayCoerceExpr:
      case T_ArrayExpr:
      case T_BoolExpr:
      case T_BooleanTest:
      case T_CaseExpr:
      case T_CaseTestExpr:
      case T_CoalesceExpr:
      case T_CoerceViaIO:
      case T_CollateExpr:
      case T_Const:
      case T_DistinctExpr:
      case T_FuncExpr:
      case T_MinMaxExpr:
      case T_NullIfExpr:
      case T_NullTest:
      case T_OpExpr:
      case T_Param:
      case T_RelabelType:
      case T_SQLValueFunction:
      case T_ScalarArrayOpExpr:
      case T_SubLink:
      case T_SubscriptingRef:
      case T_Var:
      case T_WindowFunc:
        return is_plain_type(exprType(node)) &&
               !check_functions_in_node(const_cast<Node*>(node), may_run_others_code, nullptr);
      default:
        return false;
    }
  }

  bool is_plain_ = true;
  int calls_ = 0;
};

bool has_one_row(const Query& insert) {
  return !insert.hasTargetSRFs && list_length(insert.rtable) == 2 &&
         llast_node(RangeTblEntry, insert.rtable)->rtekind == RTE_RESULT;
}

bool is_nextval(const FuncExpr& call) {
  return own_symbol(call.funcid) == "snowflake_nextval" && may_execute(call.funcid) &&
         as_literal(nth_node(call.args, 0)) != nullptr;
}

}  // namespace

FuncExpr* simplify(const SupportRequestSimplify& request) {
  const PlannerInfo* root = request.root;
  if (root->parent_root != nullptr || root->parse == nullptr) return nullptr;
  const Query* query = root->parse;
  // One row gains nothing, and the branches of a UNION ALL have left the query's tree.
  if (query->commandType != CMD_INSERT || has_one_row(*query) || root->append_rel_list != NIL ||
      !is_nextval(*request.fcall)) {
    return nullptr;
  }
  Survey survey;
  survey.add(query, query);
  Relation table = table_open(
      list_nth_node(RangeTblEntry, query->rtable, query->resultRelation - 1)->relid, NoLock);
  if (survey.found_one_call()) survey.add_table(table);
  table_close(table, NoLock);
  if (!survey.found_one_call()) return nullptr;
  return call_of("_snowflake_nextval_in_bulk",
                 lappend(list_copy(request.fcall->args), makeBoolConst(true, false)));
}

bool is_alone_in_copy(const FuncExpr& call) {
  const auto* copy =
      castNode(CopyStmt, linitial_node(PlannedStmt, ActivePortal->stmts)->utilityStmt);
  if (!copy->is_from || copy->whereClause != nullptr || !is_nextval(call)) {
    return false;
  }
  // A trigger's own statements come here too, perhaps with another search_path.
  const Oid target = RangeVarGetRelid(copy->relation, NoLock, true);
  if (get_rel_relkind(target) != RELKIND_RELATION) return false;
  Relation table = table_open(target, AccessShareLock);
  Survey survey;
  survey.add_table(table);
  for (int i = 0; i < table->rd_att->natts; ++i) {
    if (!TupleDescAttr(table->rd_att, i)->attisdropped) {
      survey.add(build_column_default(table, i + 1));
    }
  }
  table_close(table, NoLock);
  return survey.found_one_call();
}

}  // namespace snowflake::bulk_ids
