#include "planner/time_calls.h"

#include "server/symbols.h"

namespace snowflake {
namespace {

// Spares the look-up for the server's own functions.
std::string_view symbol_of(const FuncExpr* call) {
  return call != nullptr && call->funcid >= FirstNormalObjectId ? own_symbol(call->funcid) : "";
}

Node* argument(const FuncExpr& call, int n) {
  return const_cast<Node*>(nth_node(call.args, n));
}

Node** first_of(List* arguments) {
  return reinterpret_cast<Node**>(&linitial(arguments));
}

}  // namespace

std::optional<TimeCall> as_time_call(const Node* node) {
  const auto* field = NODE_AS(FieldSelect, node);
  const auto* call =
      NODE_AS(FuncExpr, field != nullptr ? reinterpret_cast<Node*>(field->arg) : node);
  if (call == nullptr || exprType(node) != TIMESTAMPTZOID) return std::nullopt;
  const std::string_view symbol = symbol_of(call);
  if (symbol != "snowflake_time" && symbol != "snowflake_decode" &&
      symbol != "snowflake_uuid7_time") {
    return std::nullopt;
  }
  return TimeCall{call->funcid, argument(*call, 0), argument(*call, 1)};
}

bool has_time_call(const void* tree) {
  return any_node(tree, [](const Node* node) { return as_time_call(node).has_value(); });
}

const FuncExpr* mark_of_comparison(const Node* node) {
  const auto* comparison = NODE_AS(OpExpr, node);
  if (comparison == nullptr) return nullptr;
  const auto* mark = NODE_AS(FuncExpr, nth_node(comparison->args, 1));
  return symbol_of(mark) == "snowflake_time_mark" ? mark : nullptr;
}

std::optional<TimeRead> as_time_read(const Node* node) {
  if (const FuncExpr* mark = mark_of_comparison(node);
      mark != nullptr && mark->funcresulttype == INT8OID) {
    return TimeRead{first_of(NODE_AS(OpExpr, node)->args), argument(*mark, 1)};
  }
  const auto* call = NODE_AS(FuncExpr, node);
  const std::string_view symbol = symbol_of(call);
  if (symbol != "snowflake_time" && symbol != "snowflake_decode") return std::nullopt;
  return TimeRead{first_of(call->args), argument(*call, 1)};
}

bool is_other_field(const Node* node) {
  const auto* field = NODE_AS(FieldSelect, node);
  return field != nullptr && field->resulttype != TIMESTAMPTZOID &&
         symbol_of(NODE_AS(FuncExpr, field->arg)) == "snowflake_decode";
}

}  // namespace snowflake
