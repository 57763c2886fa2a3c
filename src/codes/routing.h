// Finding the one partition that a code would go to.
#pragma once

#include "server/members.h"

namespace snowflake {

// The leaf for a value of the column that all levels are partitioned by, as a unique index on that
// column alone implies. It is opened with AccessShareLock. Null if no partition takes the value.
Relation open_partition_for(Relation table, Datum value);

}  // namespace snowflake
