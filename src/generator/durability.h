// How much of the WAL would survive: on this server's disk, and on its synchronous standbys if a
// commit of this session would wait for them.
#pragma once

#include "server/postgres.h"

extern "C" {
#include <access/xlogdefs.h>
}

namespace snowflake {

bool needs_standby();

XLogRecPtr durable_wal_location();

// Flushes, and waits for a standby as long as a commit would. Cancellation and timeouts are errors.
void make_durable(XLogRecPtr location);

}  // namespace snowflake
