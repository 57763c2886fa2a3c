#include "server/index_probe.h"

#include <array>

#include "server/pause.h"

extern "C" {
#include <access/tableam.h>
#include <utils/lsyscache.h>
#include <utils/rel.h>
#include <utils/snapmgr.h>
}

namespace snowflake {
namespace {

// Returns whether the index had any entry for the key, dead or alive.
bool scan_once(IndexScanDesc scan, TupleTableSlot* slot, Probe& probe) {
  const SnapshotData& dirty = *scan->xs_snapshot;
  bool has_entries = false;
  while (index_getnext_tid(scan, ForwardScanDirection) != nullptr) {
    has_entries = true;
    pause_point("index entry read");
    if (!index_fetch_heap(scan, slot)) continue;
    if (TransactionIdIsValid(dirty.xmin)) {
      probe.writer = dirty.xmin;
    } else {
      probe.row = ExecCopySlotHeapTuple(slot);
      if (TransactionIdIsValid(dirty.xmax)) probe.writer = dirty.xmax;
    }
    // Later versions on the same page have nothing to add.
    scan->xs_heap_continue = false;
  }
  return has_entries;
}

}  // namespace

Probe probe_index(Relation table, Relation index, std::span<const Datum> key) {
  std::array<ScanKeyData, INDEX_MAX_KEYS> conditions;
  for (size_t i = 0; i < key.size(); ++i) {
    const Oid type = index->rd_opcintype[i];
    const Oid equals =
        get_opfamily_member(index->rd_opfamily[i], type, type, BTEqualStrategyNumber);
    ScanKeyEntryInitialize(&conditions[i], 0, static_cast<AttrNumber>(i + 1), BTEqualStrategyNumber,
                           InvalidOid, index->rd_indcollation[i], get_opcode(equals), key[i]);
  }

  SnapshotData dirty{};
  InitDirtySnapshot(dirty);
  const auto count = static_cast<int>(key.size());
  IndexScanDesc scan = begin_index_scan(table, index, &dirty, count);
  TupleTableSlot* slot = table_slot_create(table, nullptr);

  // If an update commits between reading the index page and the row, the scan meets the dead
  // version and misses its successor. So look again when only dead entries turned up.
  constexpr int kScans = 3;
  Probe probe;
  for (int scans = 0; scans < kScans && probe.row == nullptr && !probe.is_busy(); ++scans) {
    index_rescan(scan, conditions.data(), count, nullptr, 0);
    if (!scan_once(scan, slot, probe)) break;
  }
  ExecDropSingleTupleTableSlot(slot);
  index_endscan(scan);
  return probe;
}

Probe probe_primary_key(Relation table, std::span<const Datum> key) {
  list_free(RelationGetIndexList(table));  // fills in rd_pkindex
  Relation index = index_open(table->rd_pkindex, AccessShareLock);
  const Probe probe = probe_index(table, index, key);
  index_close(index, AccessShareLock);
  return probe;
}

}  // namespace snowflake
