// A setting's value as the server's own configuration spells it, whatever this session has.
#pragma once

#include "server/postgres.h"

namespace snowflake {

struct Configured {
  const char* text;
  GucSource source;
};

// From the server's command line, or else from its files as they are now. Not for the postmaster,
// which loads libraries before it notes its command line.
std::optional<Configured> configured_value(const char* name);

}  // namespace snowflake
