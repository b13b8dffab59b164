#include "process/gpu_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <random>

namespace kjudge {
namespace {

// How long checks wait for a stream of others that want the memory, or the time, to themselves.
constexpr double kDeferenceForMemoryS = 20;
constexpr double kDeferenceForTimeS = 5;
/// After such a wait, a check runs this long before it gives way again.
constexpr double kLeastTurnS = 1;

/// Each tenant locks one byte of this file, at a random place.
std::string tenants_file(const std::string& uuid) { return lock_path(uuid + ".tenants"); }

/// Those who have given way hold this one.
std::string stopped_file(const std::string& uuid) { return lock_path(uuid + ".stopped"); }

/// Held by one who found that stopping the others left the GPU busy.
std::string busy_file(const std::string& uuid) { return lock_path(uuid + ".busy"); }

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

GpuLock::GpuLock(const std::string& uuid, Use use, std::function<void()> waiting)
    : uuid_(uuid),
      use_(use),
      waiting_(std::move(waiting)),
      memory_(lock_path(uuid + ".memory"), kDeferenceForMemoryS),
      time_(lock_path(uuid), kDeferenceForTimeS) {
  if (uuid.empty()) return;
  memory_.take(use == Use::kWhole, waiting_);
  take_time();
}

void GpuLock::take_time() {
  starved_.reset();
  if (!time_.take(alone(), waiting_)) starved_.emplace();
}

bool GpuLock::wanted_for_timing() const {
  if (uuid_.empty() || alone()) return false;
  return (!starved_ || starved_->seconds() > kLeastTurnS) && time_.wanted_alone();
}

bool GpuLock::wanted() const {
  return !uuid_.empty() && (time_.wanted() || memory_.wanted()) && !is_held(busy_file(uuid_));
}

void GpuLock::give_way(bool memory_too) {
  const Descriptor stopped = take_lock(stopped_file(uuid_), LOCK_SH, waiting_);
  time_.release();
  if (memory_too && memory_.wanted()) {
    memory_.release();
    memory_.take(use_ == Use::kWhole, waiting_);
  }
  take_time();
}

bool GpuLock::others_stopped() const { return !uuid_.empty() && is_held(stopped_file(uuid_)); }

void GpuLock::wait_for_whole() {
  const Descriptor busy = take_lock(busy_file(uuid_), LOCK_SH, waiting_);
  time_.release();
  memory_.release();
  use_ = Use::kWhole;
  memory_.take(/*alone=*/true, waiting_);
  take_time();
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
