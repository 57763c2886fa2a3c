// Preloaded into a server, this makes each flush of the WAL take 100 ms longer.
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <thread>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's name is reserved
extern "C" int fdatasync(int file) {
  std::this_thread::sleep_for(std::chrono::milliseconds{100});
  return static_cast<int>(syscall(SYS_fdatasync, file));
}
