#include "server/row_writer.h"

#include "server/members.h"

extern "C" {
#include <access/xact.h>
#include <commands/trigger.h>
#include <executor/executor.h>
}

namespace snowflake {
namespace {

// Sets the executor up for one change of `old`, and has `change` make it.
template <typename Change>
void execute(Relation table, HeapTuple old, Change&& change) {
  EState* state = CreateExecutorState();
  MemoryContext caller = MemoryContextSwitchTo(state->es_query_cxt);
  state->es_output_cid = GetCurrentCommandId(true);
  ResultRelInfo* target = makeNode(ResultRelInfo);
  InitResultRelInfo(target, table, 0, nullptr, 0);
  state->es_opened_result_relations = lappend(NIL, target);
  ExecOpenIndices(target, false);
  TupleTableSlot* found = ExecInitExtraTupleSlot(state, RelationGetDescr(table), &TTSOpsHeapTuple);
  if (old != nullptr) ExecStoreHeapTuple(old, found, false);

  AfterTriggerBeginQuery();
  change(state, target, found);
  AfterTriggerEndQuery(state);

  ExecCloseResultRelations(state);
  ExecResetTupleTable(state->es_tupleTable, false);
  MemoryContextSwitchTo(caller);
  FreeExecutorState(state);
  CommandCounterIncrement();
}

}  // namespace

void store_row(Relation table, HeapTuple old, std::initializer_list<Field> fields) {
  execute(table, old, [&](EState* state, ResultRelInfo* target, TupleTableSlot* found) {
    TupleTableSlot* row = ExecInitExtraTupleSlot(state, RelationGetDescr(table), &TTSOpsVirtual);
    ExecStoreAllNullTuple(row);
    for (const Field& field : fields) {
      const int offset = column_number(table, field.column) - 1;
      row->tts_values[offset] = field.value.value_or(0);
      row->tts_isnull[offset] = !field.value.has_value();
    }
    if (old == nullptr) {
      ExecSimpleRelationInsert(target, state, row);
    } else {
      ExecSimpleRelationUpdate(target, state, nullptr, found, row);
    }
  });
}

void delete_row(Relation table, HeapTuple old) {
  execute(table, old, [](EState* state, ResultRelInfo* target, TupleTableSlot* found) {
    ExecSimpleRelationDelete(target, state, nullptr, found);
  });
}

}  // namespace snowflake
