#include "process/lock_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstring>

#include "process/interrupt.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/stopwatch.hpp"

namespace kjudge {
namespace {

constexpr useconds_t kRetryUs = 2000;

/// It is never TMPDIR, and /tmp only as a last resort: Slurm may give each job its own.
fs::path lock_folder() {
  if (const std::string named = environment_value("KJUDGE_LOCK_DIR"); !named.empty()) return named;
  struct stat status {};
  const bool open_to_all = ::stat("/run/lock", &status) == 0 && (status.st_mode & S_IWOTH) != 0;
  return open_to_all && ::access("/run/lock", W_OK) == 0 ? "/run/lock" : "/tmp";
}

}  // namespace

std::string lock_path(const std::string& name) { return lock_folder() / ("kjudge." + name); }

void cannot_lock(const std::string& path) {
  throw MachineError(
      fmt::format("cannot lock the GPU with {}: {}; set KJUDGE_LOCK_DIR to a folder that all users "
                  "of this machine can write to",
                  path, std::strerror(errno)));
}

/// The file may be another user's, which in a shared folder cannot be opened with O_CREAT.
Descriptor open_lock_file(const std::string& path) {
  constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  Descriptor file(::open(path.c_str(), kFlags | O_CREAT | O_EXCL, 0644));
  if (file) ::fchmod(file.get(), 0644);  // whatever the umask
  if (!file && errno == EEXIST) file = Descriptor(::open(path.c_str(), kFlags));
  if (!file) cannot_lock(path);
  return file;
}

Descriptor take_lock(const std::string& path, int kind, const std::function<void()>& waiting) {
  Descriptor file = open_lock_file(path);
  for (bool first = true; ::flock(file.get(), kind | LOCK_NB) != 0; first = false) {
    if (errno != EWOULDBLOCK && errno != EINTR) cannot_lock(path);
    check_interrupt();
    if (!first) waiting();
    ::usleep(kRetryUs);
  }
  return file;
}

/// Another's test of this is an exclusive lock, which the second step tells from a shared one.
bool is_held(const std::string& path) {
  const Descriptor file = open_lock_file(path);
  return ::flock(file.get(), LOCK_EX | LOCK_NB) != 0 && ::flock(file.get(), LOCK_SH | LOCK_NB) == 0;
}

bool FairLock::take(bool alone, const std::function<void()>& waiting) {
  if (alone) claim_ = take_lock(stem_ + ".timers", LOCK_SH, waiting);
  bool in_time = true;
  for (const Stopwatch clock; !alone && in_time && wanted_alone(); ::usleep(kRetryUs)) {
    check_interrupt();
    waiting();
    in_time = clock.seconds() < deference_s_;
  }
  // The next in line holds the .next lock while it waits, so that a batch cannot release the GPU
  // and take it straight back.
  const Descriptor next = take_lock(stem_ + ".next", LOCK_EX, waiting);
  file_ = take_lock(stem_ + ".lock", alone ? LOCK_EX : LOCK_SH, waiting);
  return in_time;
}

void FairLock::release() {
  file_.close();
  claim_.close();
}

bool FairLock::wanted() const {
  return ::flock(open_lock_file(stem_ + ".next").get(), LOCK_SH | LOCK_NB) != 0;
}

}  // namespace kjudge
