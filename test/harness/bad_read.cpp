// Preloaded into a server, this makes each read of a temporary file fail.
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <string>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved
extern "C" ssize_t pread(int file, void* bytes, size_t size, off_t offset) {
  const auto path = std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(file));
  if (path.parent_path().filename() != "pgsql_tmp") {
    return syscall(SYS_pread64, file, bytes, size, offset);
  }
  errno = EIO;
  return -1;
}
