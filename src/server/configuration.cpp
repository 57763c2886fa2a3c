#include "server/configuration.h"

extern "C" {
#include <common/string.h>
#include <lib/stringinfo.h>
#include <storage/fd.h>
}

namespace snowflake {
namespace {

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
    char* option = nullptr;
    char* value = nullptr;
    ParseLongOption(argument, &option, &value);
    if (value != nullptr && pg_strcasecmp(option, name) == 0) found = value;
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

}  // namespace

std::optional<Configured> configured_value(const char* name) {
  if (const char* value = on_command_line(name)) return Configured{value, PGC_S_ARGV};
  if (const char* value = in_files(name)) return Configured{value, PGC_S_FILE};
  return std::nullopt;
}

}  // namespace snowflake
