// The symbols by which the server finds a C function.
#pragma once

#include "server/postgres.h"

// Defines an entry point. pg_upgrade carries these symbols over, so they are never renamed.
#define SQL_FUNCTION(name)                                   \
  SNOWFLAKE_EXPORT Datum name(PG_FUNCTION_ARGS);             \
  SNOWFLAKE_EXPORT const Pg_finfo_record* pg_finfo_##name(); \
  extern "C" {                                               \
  PG_FUNCTION_INFO_V1(name);                                 \
  }                                                          \
  Datum name([[maybe_unused]] PG_FUNCTION_ARGS)
