// Reading the generators' calls out of a stored expression, such as a column's default.
#include "api/function.h"
#include "core/layout_text.h"

extern "C" {
#include <catalog/dependency.h>
#include <catalog/pg_proc.h>
#include <commands/extension.h>
#include <optimizer/optimizer.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>
}

namespace snowflake {
namespace {

struct Search {
  Oid extension;
  const Node* whole;
  FunctionCallInfo fcinfo;
};

// Null for any other node.
const char* own_function_name(const Node* node, Oid extension) {
  if (!IsA(node, FuncExpr)) return nullptr;
  const Oid function = reinterpret_cast<const FuncExpr*>(node)->funcid;
  return getExtensionOfObject(ProcedureRelationId, function) == extension ? get_func_name(function)
                                                                          : nullptr;
}

const Const* as_constant(const Node* node) {
  while (IsA(node, RelabelType)) {
    node = reinterpret_cast<const Node*>(reinterpret_cast<const RelabelType*>(node)->arg);
  }
  return IsA(node, Const) ? reinterpret_cast<const Const*>(node) : nullptr;
}

std::optional<Datum> value_of(const Const* constant) {
  return constant != nullptr && !constant->constisnull ? std::optional{constant->constvalue}
                                                       : std::nullopt;
}

// A literal, or a cast of one. Nothing else is evaluated, since it would run with the rights of
// whoever is looking.
std::optional<Datum> layout_of(const Node* argument, Oid extension) {
  const char* name = own_function_name(argument, extension);
  if (name == nullptr || std::string_view{name} != "snowflake_layout_from_text") {
    return value_of(as_constant(argument));
  }
  const List* cast_arguments = reinterpret_cast<const FuncExpr*>(argument)->args;
  const std::optional<Datum> source =
      value_of(as_constant(static_cast<const Node*>(linitial(cast_arguments))));
  if (!source) return std::nullopt;
  const ParsedLayout parsed = parse_layout(as_utf8(view_of(*source)));
  return parsed.problem == nullptr ? std::optional{layout_datum(parsed.layout)} : std::nullopt;
}

void report_call(const FuncExpr& call, const char* name, const Search& search) {
  HeapTuple function = SearchSysCache1(PROCOID, ObjectIdGetDatum(call.funcid));
  const List* arguments =
      expand_function_arguments(call.args, false, call.funcresulttype, function);
  ReleaseSysCache(function);

  const auto argument = [&](int n) { return static_cast<const Node*>(list_nth(arguments, n)); };
  const bool takes_machine = list_length(arguments) > 1;
  const Const* machine = takes_machine ? as_constant(argument(1)) : nullptr;
  const bool names_machine = takes_machine && (machine == nullptr || !machine->constisnull);
  add_row(search.fcinfo, text_of(name),
          arguments != NIL ? layout_of(argument(0), search.extension) : std::nullopt,
          BoolGetDatum(names_machine), value_of(machine),
          BoolGetDatum(search.whole == reinterpret_cast<const Node*>(&call)));
}

bool find_calls(Node* node, void* context) {
  if (node == nullptr) return false;
  const auto& search = *static_cast<const Search*>(context);
  if (const char* found = own_function_name(node, search.extension)) {
    const std::string_view name = found;
    if (name == "snowflake_id" || name == "snowflake_code" || name == "uuid7") {
      report_call(*reinterpret_cast<const FuncExpr*>(node), found, search);
    }
  }
  return walk_expression(node, find_calls, context);
}

}  // namespace

SQL_FUNCTION(snowflake_generator_calls) {
  InitMaterializedSRF(fcinfo, 0);
  auto* expression = static_cast<Node*>(stringToNode(TextDatumGetCString(PG_GETARG_DATUM(0))));
  Search search{get_extension_oid("snowflake", false), expression, fcinfo};
  find_calls(expression, &search);
  PG_RETURN_VOID();
}

}  // namespace snowflake
