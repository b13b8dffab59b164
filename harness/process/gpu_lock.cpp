#include "process/gpu_lock.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstring>

#include "process/interrupt.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace kjudge {
namespace {

/// The folder for lock files, which every job on the machine must share. So it is never TMPDIR, and
/// /tmp only as a last resort: Slurm may give each job its own.
fs::path lock_folder() {
  if (const std::string named = environment_value("KJUDGE_LOCK_DIR"); !named.empty()) return named;
  struct stat status {};
  const bool open_to_all = ::stat("/run/lock", &status) == 0 && (status.st_mode & S_IWOTH) != 0;
  return open_to_all && ::access("/run/lock", W_OK) == 0 ? "/run/lock" : "/tmp";
}

[[noreturn]] void cannot_lock(const fs::path& path) {
  throw MachineError(
      fmt::format("cannot lock the GPU with {}: {}; set KJUDGE_LOCK_DIR to a folder that all users "
                  "of this machine can write to",
                  path.string(), std::strerror(errno)));
}

/// The file may be another user's, which in a shared folder cannot be opened with O_CREAT.
Descriptor open_lock_file(const fs::path& path) {
  constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  Descriptor file(::open(path.c_str(), kFlags | O_CREAT | O_EXCL, 0644));
  if (file) ::fchmod(file.get(), 0644);  // whatever the umask
  if (!file && errno == EEXIST) file = Descriptor(::open(path.c_str(), kFlags));
  if (!file) cannot_lock(path);
  return file;
}

Descriptor take_lock(const fs::path& path, int kind, const std::function<void()>& waiting) {
  constexpr useconds_t kRetryUs = 10'000;
  Descriptor file = open_lock_file(path);
  for (bool first = true; ::flock(file.get(), kind | LOCK_NB) != 0; first = false) {
    if (errno != EWOULDBLOCK && errno != EINTR) cannot_lock(path);
    check_interrupt();
    if (!first) waiting();
    ::usleep(kRetryUs);
  }
  return file;
}

}  // namespace

GpuLock::GpuLock(const std::string& uuid, Use use, const std::function<void()>& waiting) {
  if (uuid.empty()) return;
  const std::string stem = lock_folder() / ("kjudge." + uuid);
  // The next in line holds the .next lock while it waits, so that a batch cannot release the GPU
  // and take it straight back.
  const Descriptor next = take_lock(stem + ".next", LOCK_EX, waiting);
  file_ = take_lock(stem + ".lock", use == Use::kTiming ? LOCK_EX : LOCK_SH, waiting);
}

}  // namespace kjudge
