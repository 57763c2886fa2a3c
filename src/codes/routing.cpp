#include "codes/routing.h"

#include <array>

extern "C" {
#include <access/table.h>
#include <partitioning/partbounds.h>
#include <partitioning/partdesc.h>
#include <utils/partcache.h>
}

namespace snowflake {
namespace {

// The server's own routing needs a whole row, and the executor's state for an INSERT.
int partition_number(const PartitionKeyData& key, PartitionBoundInfo bounds, Datum value) {
  std::array<Datum, PARTITION_MAX_KEYS> values;
  values.fill(value);
  if (key.strategy == PARTITION_STRATEGY_HASH) {
    std::array<bool, PARTITION_MAX_KEYS> nulls{};
    const uint64 hash = compute_partition_hash_value(
        key.partnatts, key.partsupfunc, key.partcollation, values.data(), nulls.data());
    return bounds->indexes[hash % static_cast<uint64>(bounds->nindexes)];
  }

  bool is_equal = false;
  int number = -1;
  if (key.strategy == PARTITION_STRATEGY_LIST) {
    const int at =
        partition_list_bsearch(key.partsupfunc, key.partcollation, bounds, value, &is_equal);
    if (at >= 0 && is_equal) number = bounds->indexes[at];
  } else {
    const int below = partition_range_datum_bsearch(key.partsupfunc, key.partcollation, bounds,
                                                    key.partnatts, values.data(), &is_equal);
    number = bounds->indexes[below + 1];
  }
  return number >= 0 ? number : bounds->default_index;
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): once for each level of partitions
Relation open_partition_for(Relation table, Datum value) {
  const PartitionKeyData& key = *RelationGetPartitionKey(table);
  const PartitionDescData& partitions = *RelationGetPartitionDesc(table, true);
  if (partitions.nparts == 0) return nullptr;
  const int number = partition_number(key, partitions.boundinfo, value);
  if (number < 0) return nullptr;

  Relation child = table_open(partitions.oids[number], AccessShareLock);
  if (child->rd_rel->relkind != RELKIND_PARTITIONED_TABLE) return child;
  Relation leaf = open_partition_for(child, value);
  table_close(child, AccessShareLock);
  return leaf;
}

}  // namespace snowflake
