#include "process/gpu_lock.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstring>
#include <random>

#include "process/interrupt.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/stopwatch.hpp"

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

constexpr useconds_t kRetryUs = 2000;

/// Whether anyone has a shared lock on it. Another's test of this is no shared lock.
bool is_held(const fs::path& path) {
  const Descriptor file = open_lock_file(path);
  return ::flock(file.get(), LOCK_EX | LOCK_NB) != 0 && ::flock(file.get(), LOCK_SH | LOCK_NB) == 0;
}

Descriptor take_lock(const fs::path& path, int kind, const std::function<void()>& waiting) {
  Descriptor file = open_lock_file(path);
  for (bool first = true; ::flock(file.get(), kind | LOCK_NB) != 0; first = false) {
    if (errno != EWOULDBLOCK && errno != EINTR) cannot_lock(path);
    check_interrupt();
    if (!first) waiting();
    ::usleep(kRetryUs);
  }
  return file;
}

/// Each tenant locks one byte of this file, at a random place.
fs::path tenants_file(const std::string& uuid) {
  return lock_folder() / ("kjudge." + uuid + ".tenants");
}

constexpr off_t kPlaces = off_t{1} << 62;

int count_locks(const Descriptor& file, off_t begin, off_t end) {
  struct flock found {
    .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = begin, .l_len = end - begin
  };
  if (begin >= end || ::fcntl(file.get(), F_OFD_GETLK, &found) != 0 || found.l_type == F_UNLCK ||
      found.l_len != 1) {
    return 0;
  }
  return 1 + count_locks(file, begin, found.l_start) + count_locks(file, found.l_start + 1, end);
}

}  // namespace

GpuLock::GpuLock(const std::string& uuid, Use use, std::function<void()> waiting, double patience_s)
    : use_(use), waiting_(std::move(waiting)) {
  if (uuid.empty()) return;
  stem_ = lock_folder() / ("kjudge." + uuid);
  if (use == Use::kTiming) wait_for_company(patience_s);
  take();
}

/// Each change from checking to timing idles the GPU until the slowest check has ended. So one that
/// would time lets the checks go on for a while, and then follows whoever times first.
void GpuLock::wait_for_company(double patience_s) const {
  const Descriptor lock = open_lock_file(stem_ + ".lock");
  for (const Stopwatch clock; clock.seconds() < patience_s; ::usleep(kRetryUs)) {
    const bool is_free = ::flock(lock.get(), LOCK_EX | LOCK_NB) == 0;
    if (is_free || is_held(stem_ + ".timers")) return;
    check_interrupt();
    waiting_();
  }
}

void GpuLock::take() {
  // While any holds the .timers lock, those that would check wait, though not for ever.
  if (use_ == Use::kTiming) {
    timers_ = take_lock(stem_ + ".timers", LOCK_SH, waiting_);
  } else {
    constexpr double kMostDeferenceS = 20;
    const Stopwatch clock;
    while (is_held(stem_ + ".timers") && clock.seconds() < kMostDeferenceS) {
      check_interrupt();
      waiting_();
      ::usleep(kRetryUs);
    }
  }
  // The next in line holds the .next lock while it waits, so that a batch cannot release the GPU
  // and take it straight back.
  const Descriptor next = take_lock(stem_ + ".next", LOCK_EX, waiting_);
  file_ = take_lock(stem_ + ".lock", use_ == Use::kTiming ? LOCK_EX : LOCK_SH, waiting_);
}

bool GpuLock::wanted() const {
  return file_ && ::flock(open_lock_file(stem_ + ".next").get(), LOCK_SH | LOCK_NB) != 0;
}

void GpuLock::give_way() {
  file_.close();
  timers_.close();
  take();
}

GpuTenant::GpuTenant(const std::string& uuid) {
  if (uuid.empty()) return;
  file_ = open_lock_file(tenants_file(uuid));
  std::random_device random;
  struct flock place {
    .l_type = F_RDLCK, .l_whence = SEEK_SET,
    .l_start = std::uniform_int_distribution<off_t>(0, kPlaces - 1)(random), .l_len = 1
  };
  if (::fcntl(file_.get(), F_OFD_SETLK, &place) != 0) cannot_lock(tenants_file(uuid));
}

int GpuTenant::count(const std::string& uuid) {
  return uuid.empty() ? 0 : count_locks(open_lock_file(tenants_file(uuid)), 0, kPlaces);
}

}  // namespace kjudge
