#include "planner/time_filters.h"

#include "planner/expressions.h"
#include "planner/pruning_bugs.h"
#include "planner/time_calls.h"
#include "server/planning.h"
#include "server/text.h"

extern "C" {
#include <access/stratnum.h>
#include <datatype/timestamp.h>
#include <optimizer/appendinfo.h>
#include <optimizer/clauses.h>
#include <optimizer/optimizer.h>
#include <utils/typcache.h>
}

namespace snowflake::time_filters {
namespace {

// Under one AND. The planner takes quadratic time over an index's conditions.
constexpr int kMostRanges = 100;

Oid order_of(Oid type) {
  return lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
}

Oid operator_for(Oid type, int strategy) {
  return get_opfamily_member(order_of(type), type, type, static_cast<int16>(strategy));
}

Node* comparison_of(Node* id, int strategy, Node* bound) {
  return as_node(make_opclause(operator_for(exprType(bound), strategy), BOOLOID, false,
                               as_expr(copy_of(id)), as_expr(bound), InvalidOid, InvalidOid));
}

// (id, 0) >= (bound, 0) says the same as id >= bound. An index can use it, and pruning can't.
Node* hidden_from_pruning(Node* id, int strategy, Node* bound) {
  const Oid type = exprType(bound);
  Const* zero = makeConst(INT4OID, -1, InvalidOid, sizeof(int32), Int32GetDatum(0), false, true);
  RowCompareExpr* rows = row_comparison(strategy);
  for (const Oid each : {type, Oid{INT4OID}}) {
    rows->opnos = lappend_oid(rows->opnos, operator_for(each, strategy));
    rows->opfamilies = lappend_oid(rows->opfamilies, order_of(each));
    rows->inputcollids = lappend_oid(rows->inputcollids, InvalidOid);
  }
  rows->largs = list_of(copy_of(id), zero);
  rows->rargs = list_of(bound, copy_of(zero));
  return as_node(rows);
}

// id >= or <= the last one that passes `time SIGN moment`. Null if the user may not work that out.
Node* bound_on(PlannerInfo& root, const TimeCall& time, PruningRisk risk, std::string_view sign,
               Node* moment) {
  List* arguments =
      list_of(makeConst(TEXTOID, -1, InvalidOid, -1, text_of(sign), false, false), copy_of(moment));
  if (time.layout != nullptr) arguments = lappend(arguments, copy_of(time.layout));
  Node* bound =
      as_node(call_of(time.layout != nullptr ? "_snowflake_id_bound" : "_uuid7_bound", arguments));
  if (bound == nullptr) return nullptr;
  // The call is STABLE, so that it is never sent to another server. Its value can be.
  if (IsA(moment, Const) && (time.layout == nullptr || IsA(time.layout, Const)) &&
      risk != PruningRisk::kRemote) {
    bound = as_node(evaluate_expr(as_expr(bound), exprType(bound), -1, InvalidOid));
  }

  const int strategy =
      sign.starts_with('>') ? BTGreaterEqualStrategyNumber : BTLessEqualStrategyNumber;
  if (risk == PruningRisk::kLocal) return hidden_from_pruning(time.id, strategy, bound);
  return eval_const_expressions(&root, comparison_of(time.id, strategy, bound));
}

Node* moment_constant(TimestampTz moment) {
  return as_node(makeConst(TIMESTAMPTZOID, -1, InvalidOid, sizeof moment,
                           TimestampTzGetDatum(moment), false, true));
}

// Null if the user may not work that out. No function takes that, so it gives no bound.
Node* as_moment(Node* value) {
  const Oid type = exprType(value);
  if (type == TIMESTAMPTZOID) return value;
  return as_node(
      call_of(type == DATEOID ? "_snowflake_moment_of_date" : "_snowflake_moment_of_timestamp",
              list_of(value)));
}

// The conditions that stand for `expression COMPARISON value`. None if it must stay as it is.
List* range_for(PlannerInfo& root, const TimeCall& time, Node* expression, Oid comparison,
                Node* value) {
  const int strategy = get_op_opfamily_strategy(comparison, order_of(TIMESTAMPTZOID));
  const auto column = IdColumn::of(root, time.id);
  if (strategy == InvalidStrategy || !may_execute(time.function) ||
      !is_fixed_during_a_scan(value) || !is_fixed_during_a_scan(time.layout) || !column ||
      !column->is_of_table() || column->is_table_organized_by_time()) {
    return NIL;
  }
  const PruningRisk risk = pruning_risk(*column);
  // Where the range can't go to the other server, the user's own comparison may.
  const bool stays_here = risk == PruningRisk::kRemote || !IsA(value, Const);
  if (column->entry->relkind == RELKIND_FOREIGN_TABLE && stays_here) return NIL;
  Node* moment = as_moment(value);
  Node* lower = bound_on(root, time, risk, strategy == BTGreaterStrategyNumber ? ">" : ">=",
                         strategy >= BTEqualStrategyNumber ? moment : moment_constant(DT_NOBEGIN));
  Node* upper = bound_on(root, time, risk, strategy == BTLessStrategyNumber ? "<" : "<=",
                         strategy <= BTEqualStrategyNumber ? moment : moment_constant(DT_NOEND));
  if (lower == nullptr || upper == nullptr) return NIL;
  root.glob->dependsOnRole = true;  // another role may have other rights to these functions
  if (time.layout != nullptr) return list_of(lower, upper);
  return list_of(lower, upper, null_test(expression, IS_NOT_NULL));  // is of version 7
}

// Takes the mark off once the table is known. Till then it keeps the bound from other servers.
Node* unmarked(PlannerInfo& root, OpExpr& comparison, const FuncExpr& mark) {
  auto* id = static_cast<Node*>(linitial(comparison.args));
  auto* bound = static_cast<Node*>(linitial(mark.args));
  const auto column =
      IdColumn::of(root, nth_node(pull_var_clause(id, PVC_RECURSE_PLACEHOLDERS), 0));
  if (!column || !column->is_of_table()) return as_node(&comparison);
  const int strategy = get_op_opfamily_strategy(comparison.opno, order_of(exprType(bound)));
  const PruningRisk risk = pruning_risk(*column);
  if (strategy == InvalidStrategy || risk == PruningRisk::kRemote) return as_node(&comparison);
  return risk == PruningRisk::kLocal ? hidden_from_pruning(id, strategy, bound)
                                     : comparison_of(id, strategy, bound);
}

Node* rewritten_comparison(PlannerInfo& root, OpExpr& comparison) {
  if (list_length(comparison.args) != 2) return as_node(&comparison);
  if (const FuncExpr* mark = mark_of_comparison(as_node(&comparison))) {
    return unmarked(root, comparison, *mark);
  }
  auto* left = static_cast<Node*>(linitial(comparison.args));
  auto* right = static_cast<Node*>(lsecond(comparison.args));
  List* range = NIL;
  if (const auto time = as_time_call(left)) {
    range = range_for(root, *time, left, comparison.opno, right);
  } else if (const auto mirrored = as_time_call(right)) {
    range = range_for(root, *mirrored, right, get_commutator(comparison.opno), left);
  }
  return range != NIL ? as_node(make_andclause(range)) : as_node(&comparison);
}

// For a filter as a branch has it. A wrapper hides it from the pruning that is done as a query
// runs, so a marked bound does better without, unless it is a constant or must be hidden.
bool gains_from_wrapper(PlannerInfo& root, Node* filter) {
  return any_node(filter, [&](const Node* node) {
    const FuncExpr* mark = mark_of_comparison(node);
    if (mark == nullptr) return as_time_call(node).has_value();
    return IsA(linitial(mark->args), Const) ||
           IsA(unmarked(root, *copy_of(NODE_AS(OpExpr, node)), *mark), RowCompareExpr);
  });
}

}  // namespace

Node* rewritten(PlannerInfo& root, Node* filter) {  // NOLINT(misc-no-recursion)
  if (filter == nullptr) return nullptr;
  if (IsA(filter, OpExpr)) return rewritten_comparison(root, *castNode(OpExpr, filter));
  check_stack_depth();
  const bool is_or = is_orclause(filter);
  List* parts = is_or || is_andclause(filter) ? castNode(BoolExpr, filter)->args
                                              : const_cast<List*>(NODE_AS(List, filter));
  int ranges = 0;
  for (int i = 0; i < list_length(parts); ++i) {
    auto* part = static_cast<Node*>(list_nth(parts, i));
    if (ranges < kMostRanges || any_node(part, mark_of_comparison)) part = rewritten(root, part);
    if (!is_or && is_andclause(part)) {
      ++ranges;
      // The planner wants no AND within an AND.
      const List* inner = castNode(BoolExpr, part)->args;
      for (int n = 0; n + 1 < list_length(inner); ++n) {
        parts = list_insert_nth(parts, i++, list_nth(inner, n));
      }
      part = static_cast<Node*>(llast(inner));
    }
    lfirst(list_nth_cell(parts, i)) = part;
  }
  return filter;
}

void rewrite_joins(PlannerInfo& root) {
  walk_tree(as_node(root.parse->jointree), {}, [&](const Node* node, const Scope& /*scope*/) {
    if (const auto* from = NODE_AS(FromExpr, node)) rewritten(root, from->quals);
    if (const auto* join = NODE_AS(JoinExpr, node)) rewritten(root, join->quals);
    return IsA(node, FromExpr) || IsA(node, JoinExpr) || IsA(node, List);
  });
}

void wrap_for_branches(PlannerInfo& root, AppendRelInfo* branch) {
  if (root.simple_rte_array[branch->parent_relid]->rtekind != RTE_SUBQUERY) return;
  List* filters = root.simple_rel_array[branch->parent_relid]->baserestrictinfo;
  for (int i = 0; i < list_length(filters); ++i) {
    const auto* filter = list_nth_node(RestrictInfo, filters, i);
    Node* clause = as_node(filter->clause);
    if (IsA(clause, FuncExpr)) continue;  // it is wrapped already, or no comparison
    if (!gains_from_wrapper(root, adjust_appendrel_attrs(&root, clause, 1, &branch))) continue;
    FuncExpr* wrapped = call_of("_snowflake_branch_filter", list_of(clause, internal_argument()));
    if (wrapped == nullptr) continue;
    // Others can have the original, and take it for a comparison.
    auto* copy = new (palloc(sizeof *filter)) RestrictInfo{*filter};
    copy->clause = &wrapped->xpr;
    copy->orclause = nullptr;
    copy->mergeopfamilies = NIL;
    lfirst(list_nth_cell(filters, i)) = copy;
  }
}

Node* marked_comparison(const List* arguments) {
  auto* id = static_cast<Node*>(linitial(arguments));
  FuncExpr* mark =
      required_call_of(exprType(id) == UUIDOID ? "_uuid7_time_mark" : "_snowflake_time_mark",
                       list_copy_tail(arguments, 1));
  return comparison_of(id, BTGreaterEqualStrategyNumber, as_node(mark));
}

}  // namespace snowflake::time_filters
