#include "server/configuration.h"

#include <array>
#include <tuple>

#include "server/catalog_row.h"
#include "server/members.h"

extern "C" {
#include <catalog/pg_db_role_setting.h>
#include <common/string.h>
#include <lib/stringinfo.h>
#include <storage/fd.h>
#include <utils/array.h>
#include <utils/builtins.h>
#include <utils/rel.h>
}

namespace snowflake {
namespace {

// The value in "name=value"; null for another name.
const char* value_in(const char* assignment, const char* name) {
  char* option = nullptr;
  char* value = nullptr;
  ParseLongOption(assignment, &option, &value);
  return pg_strcasecmp(option, name) == 0 ? value : nullptr;
}

// The server notes its command line in this file, as: program "argument" "argument".
const char* on_command_line(const char* name) {
  FILE* file = AllocateFile("postmaster.opts", "r");
  if (file == nullptr) return nullptr;
  StringInfoData arguments;
  initStringInfo(&arguments);
  while (pg_get_line_append(file, &arguments, nullptr)) {
  }
  FreeFile(file);

  const char* found = nullptr;
  char* rest = nullptr;
  for (const char* argument = strtok_r(arguments.data, "\"", &rest); argument != nullptr;
       argument = strtok_r(nullptr, "\"", &rest)) {
    const std::string_view view = argument;
    if (view.starts_with("--") || view.starts_with("-c")) argument += 2;
    if (const char* value = value_in(argument, name)) found = value;
  }
  return found;
}

const char* in_files(const char* name) {
  ConfigVariable* first = nullptr;
  ConfigVariable* last = nullptr;
  for (const char* path : {static_cast<const char*>(ConfigFileName), PG_AUTOCONF_FILENAME}) {
    ParseConfigFile(path, false, nullptr, 0, 0, DEBUG1, &first, &last);
  }
  const char* found = nullptr;
  for (const ConfigVariable* line = first; line != nullptr; line = line->next) {
    if (!line->ignore && pg_strcasecmp(line->name, name) == 0) found = line->value;
  }
  return found;
}

// `entries` is a text[] of name=value.
const char* in_entries(Datum entries, const char* name) {
  ArrayIterator iterator = array_create_iterator(DatumGetArrayTypeP(entries), 0, nullptr);
  Datum entry = 0;
  for (bool is_null = false; array_iterate(iterator, &entry, &is_null);) {
    if (is_null) continue;
    if (const char* value = value_in(TextDatumGetCString(entry), name)) return value;
  }
  return nullptr;
}

const char* in_catalog(const char* name, Oid database, Oid role) {
  const std::array wanted{OidIn{Anum_pg_db_role_setting_setdatabase, database},
                          OidIn{Anum_pg_db_role_setting_setrole, role}};
  const char* found = nullptr;
  Relation catalog = table_open(DbRoleSettingRelationId, AccessShareLock);
  scan_catalog(catalog, DbRoleSettingDatidRolidIndexId, wanted, [&](HeapTuple row) {
    if (const auto entries = column_of(catalog, row, "setconfig")) {
      found = in_entries(*entries, name);
    }
    return false;
  });
  table_close(catalog, AccessShareLock);
  return found;
}

}  // namespace

std::optional<Configured> value_for_login(const char* name) {
  const Oid login = GetAuthenticatedUserId();
  for (const auto& [database, role, source] : {std::tuple{MyDatabaseId, login, PGC_S_DATABASE_USER},
                                               {InvalidOid, login, PGC_S_USER},
                                               {MyDatabaseId, InvalidOid, PGC_S_DATABASE},
                                               {InvalidOid, InvalidOid, PGC_S_GLOBAL}}) {
    if (const char* value = in_catalog(name, database, role)) return Configured{value, source};
  }
  return std::nullopt;
}

std::optional<Configured> configured_value(const char* name) {
  if (const char* value = on_command_line(name)) return Configured{value, PGC_S_ARGV};
  if (const char* value = in_files(name)) return Configured{value, PGC_S_FILE};
  return std::nullopt;
}

}  // namespace snowflake
