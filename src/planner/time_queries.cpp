#include "planner/time_queries.h"

#include "planner/expressions.h"
#include "planner/time_checks.h"
#include "planner/time_filters.h"
#include "planner/time_layouts.h"
#include "planner/time_order.h"
#include "planner/time_picks.h"
#include "server/planning.h"

extern "C" {
#include <optimizer/planmain.h>
#include <optimizer/planner.h>
}

namespace snowflake::time_queries {
namespace {

create_upper_paths_hook_type next_upper_hook = nullptr;

// simplify() makes the plan depend on the function. Most other plans depend on none so early.
bool may_read_time(const PlannerInfo& root) {
  return root.glob->invalItems != NIL;
}

// Whether the planner has come to any table of the query, apart from this one.
bool has_seen_table(const PlannerInfo& root, const RelOptInfo* except) {
  for (int i = 1; i < root.simple_rel_array_size; ++i) {
    const RelOptInfo* other = root.simple_rel_array[i];
    if (other != nullptr && other != except && other->rtekind == RTE_RELATION &&
        other->reloptkind == RELOPT_BASEREL) {
      return true;
    }
  }
  return false;
}

// The server has simplified the query's filters by now, but not yet handed them to their tables.
void before_table(PlannerInfo& root, RelOptInfo& table) {
  if (!may_read_time(root)) return;
  if (table.reloptkind == RELOPT_OTHER_MEMBER_REL) {
    time_filters::wrap_for_branches(root, root.append_rel_array[table.relid]);
  } else {
    if (!has_seen_table(root, &table)) {
      time_layouts::check(root);
      time_picks::add_checks(root);
      time_filters::rewrite_joins(root);
      time_order::sort_by_id(root);
    }
    const List* policies = root.simple_rte_array[table.relid]->securityQuals;
    for (int i = 0; i < list_length(policies); ++i) {
      time_filters::rewritten(root, static_cast<Node*>(list_nth(policies, i)));
    }
  }
  time_picks::keep_checks_here(root, table);
}

// For a query that reads only subqueries, such as a view with security_barrier.
void after_paths(PlannerInfo* root, UpperRelationKind stage, RelOptInfo* input, RelOptInfo* output,
                 void* extra) {
  if (next_upper_hook != nullptr) next_upper_hook(root, stage, input, output, extra);
  if (stage == UPPERREL_FINAL && may_read_time(*root) && !has_seen_table(*root, nullptr)) {
    time_layouts::check(*root);
  }
}

void install_hooks() {
  static bool are_installed = false;
  if (std::exchange(are_installed, true)) return;
  watch_planned_tables<before_table>();
  next_upper_hook = std::exchange(create_upper_paths_hook, after_paths);
}

// Not so for an index's or a constraint's expression. Those must keep their plain form, as must a
// predicate in ON CONFLICT, which has to match an index's.
bool is_part_of_query(const PlannerInfo* root) {
  return root != nullptr && root->parse != nullptr && root->simple_rel_array == nullptr &&
         (root->parse->onConflict == nullptr || root->parse->onConflict->arbiterWhere == nullptr);
}

}  // namespace

Node* simplify(const SupportRequestSimplify& request) {
  PlannerInfo* root = request.root;
  if (root == nullptr) return nullptr;
  install_hooks();
  record_plan_function_dependency(root, request.fcall->funcid);
  if (!is_part_of_query(root)) return nullptr;

  Node* result = nullptr;
  if (request.fcall->funcresulttype == BOOLOID && !IsA(linitial(request.fcall->args), Const)) {
    result = time_filters::marked_comparison(request.fcall->args);
  }
  if (time_picks::needs_checks_at_once(*root)) {
    if (result == nullptr && time_checks::reads_time(request.fcall)) {
      result = as_node(copy_of(request.fcall));
    }
    time_checks::add_in_place(result);
  }
  return result;
}

}  // namespace snowflake::time_queries
