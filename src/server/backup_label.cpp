#include "server/backup_label.h"

extern "C" {
#include <access/xlog.h>
#include <storage/fd.h>
}

namespace snowflake {
namespace {

constexpr const char* kAccepted = "snowflake_accepted_backup";

// The server renames the backup's label when it has read it, and leaves it there.
std::optional<BackupStart> read_label() {
  FILE* label = AllocateFile(BACKUP_LABEL_OLD, "r");
  if (label == nullptr) return std::nullopt;
  uint32 high = 0;
  uint32 low = 0;
  // The name of a WAL file begins with it. A damaged label leaves 0, which no server has.
  TimeLineID timeline = 0;
  std::ignore = fscanf(label, "START WAL LOCATION: %X/%X (file %8X", &high, &low, &timeline);
  FreeFile(label);
  return BackupStart{timeline, XLogRecPtr{high} << 32 | low};
}

bool is_accepted(BackupStart backup) {
  FILE* file = AllocateFile(kAccepted, "r");
  if (file == nullptr) return false;
  unsigned long long location = 0;
  const int fields = fscanf(file, "%llX", &location);
  FreeFile(file);
  return fields == 1 && location == backup.location;
}

}  // namespace

std::optional<BackupStart> restored_backup() {
  static bool was_read = false;
  static std::optional<BackupStart> backup;
  if (!was_read) backup = read_label();
  was_read = true;
  if (backup && is_accepted(*backup)) backup.reset();
  return backup;
}

void accept_backup(BackupStart backup) {
  FILE* file = AllocateFile(kAccepted, "w");
  if (file == nullptr) return;
  fprintf(file, "%llX\n", static_cast<unsigned long long>(backup.location));
  FreeFile(file);
}

}  // namespace snowflake
