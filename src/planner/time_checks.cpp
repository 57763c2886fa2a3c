#include "planner/time_checks.h"

#include "planner/expressions.h"
#include "planner/time_calls.h"

extern "C" {
#include <optimizer/optimizer.h>
}

namespace snowflake::time_checks {
namespace {

// As opposed to a constant, or a parameter from the client.
bool comes_from_a_row(const Node* id) {
  return any_node(id, [](const Node* node) {
    const auto* parameter = NODE_AS(Param, node);
    return parameter != nullptr ? parameter->paramkind != PARAM_EXTERN
                                : IsA(node, Var) || IsA(node, SubLink) || IsA(node, SubPlan);
  });
}

bool needs_check(TimeRead read) {
  return comes_from_a_row(*read.id) && symbol_called(*read.id) != "snowflake_require_time";
}

bool is_plain(const Node* value) {
  value = strip_relabels(value);
  return IsA(value, Var) || IsA(value, Const) || IsA(value, Param);
}

// Whether a part of a condition can decide it before any time is read.
bool can_go_first(Node* part) {
  return !reads_time(part) && !contain_volatile_functions(part);
}

// So `time < x OR kind = 'spam'` reads no time of a row that it picks for its kind.
void put_times_last(Node* tree) {
  walk_tree(tree, {}, [](Node* node, const Scope& /*scope*/) {
    if (IsA(node, BoolExpr)) {
      List*& parts = castNode(BoolExpr, node)->args;
      List* first = NIL;
      List* times = NIL;
      List* last = NIL;
      for (int i = 0; i < list_length(parts); ++i) {
        auto* part = static_cast<Node*>(list_nth(parts, i));
        List*& place = can_go_first(part) ? first : reads_time(part) ? times : last;
        place = lappend(place, part);
      }
      parts = list_concat(list_concat(first, times), last);
    }
    return true;
  });
}

Node* checked_copy(Node* expression) {
  Node* copy = copy_of(expression);
  put_times_last(copy);
  add_in_place(copy);
  return copy;
}

Expr* either(void* one, void* other) {
  return make_orclause(list_of(one, other));
}

// A quick test for rows that need no recheck. Null if working out an id could fail, or is slow.
Expr* all_hold_a_time(const List* expressions) {
  List* reads = NIL;
  bool is_quick = true;
  for_each_time_read(expressions, [&](TimeRead read) {
    is_quick = is_quick && is_plain(*read.id) && is_plain(read.layout);
    reads = list_append_unique(reads, list_of(*read.id, read.layout));
  });
  List* tests = NIL;
  for (int i = 0; is_quick && i < list_length(reads); ++i) {
    tests = lappend(
        tests, required_call_of("_snowflake_holds_time", copy_of(list_nth_node(List, reads, i))));
  }
  return is_quick ? make_ands_explicit(tests) : nullptr;
}

}  // namespace

bool reads_time(const void* tree) {
  bool found = false;
  for_each_time_read(tree, [&](TimeRead read) { found = found || needs_check(read); });
  return found;
}

void add_in_place(void* tree) {
  for_each_time_read(tree, [](TimeRead read) {
    if (!needs_check(read)) return;
    *read.id = as_node(
        required_call_of("_snowflake_require_time", list_of(*read.id, copy_of(read.layout))));
  });
}

void add_to_conditions(List* conditions) {
  List* others = NIL;
  for (int i = 0; i < list_length(conditions); ++i) {
    auto* condition = static_cast<Node*>(list_nth(conditions, i));
    if (can_go_first(condition)) others = lappend(others, condition);
  }
  for (int i = 0; i < list_length(conditions); ++i) {
    auto* condition = static_cast<Node*>(list_nth(conditions, i));
    if (!reads_time(condition)) continue;
    Node* checked = checked_copy(condition);
    if (others != NIL) {
      // IS TRUE keeps the planner from taking this apart, and so from changing its order.
      BooleanTest* whole = makeNode(BooleanTest);
      whole->arg = make_andclause(lappend(copy_of(others), checked));
      whole->booltesttype = IS_TRUE;
      whole->location = -1;
      checked = as_node(whole);
    }
    lfirst(list_nth_cell(conditions, i)) = checked;
  }
}

Expr* recheck_of(const List* expressions) {
  List* rechecks = NIL;
  for (int i = 0; i < list_length(expressions); ++i) {
    auto* expression = static_cast<Node*>(list_nth(expressions, i));
    if (!reads_time(expression)) continue;
    rechecks = lappend(
        rechecks, either(null_test(checked_copy(expression), IS_NULL), makeBoolConst(true, false)));
  }
  if (rechecks == NIL) return nullptr;
  Expr* shortcut = all_hold_a_time(expressions);
  Expr* recheck = make_ands_explicit(rechecks);
  return shortcut != nullptr ? either(shortcut, recheck) : recheck;
}

}  // namespace snowflake::time_checks
