#include "submission/cache_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <vector>

#include "support/sha256.hpp"

namespace kjudge {
namespace {

// kjudge_torch/compilers.py keeps the folder of unsandboxed runs in the same place.
fs::path folders_of(const BuildCache& cache) { return cache.folder() / "kjfolders"; }

Descriptor open_folder(const fs::path& folder) {
  return Descriptor(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

/// Links are not followed. A folder that cannot be read counts as larger than any limit.
uintmax_t disk_bytes(const fs::path& folder) {
  constexpr uintmax_t kBlockBytes = 512;
  constexpr uintmax_t kLeastBytes = 4096;  // so that the limit bounds the number of files too
  uintmax_t bytes = kLeastBytes;
  std::error_code error;
  for (fs::recursive_directory_iterator at(folder, error), end; !error && at != end;
       at.increment(error)) {
    struct stat status {};
    if (::lstat(at->path().c_str(), &status) == 0)
      bytes += std::max(static_cast<uintmax_t>(status.st_blocks) * kBlockBytes, kLeastBytes);
  }
  return error ? UINTMAX_MAX : bytes;
}

void remove_unless_in_use(const fs::path& folder) {
  const Descriptor lock = open_folder(folder);
  if (!lock || ::flock(lock.get(), LOCK_EX | LOCK_NB) == 0) remove_tree(folder);
}

}  // namespace

std::shared_ptr<const CacheFolder> CacheFolder::open(const BuildCache& cache,
                                                     const std::string& key) {
  if (cache.limit_bytes() == 0) return nullptr;
  std::error_code error;
  const fs::path path = fs::absolute(folders_of(cache) / sha256(key), error);
  fs::create_directories(path, error);
  Descriptor lock = open_folder(path);
  struct stat status {};
  // With no link left, another run has evicted it between the opening and the locking.
  if (!lock || ::flock(lock.get(), LOCK_SH | LOCK_NB) != 0 || ::fstat(lock.get(), &status) != 0 ||
      status.st_nlink == 0 || ::access(path.c_str(), W_OK) != 0) {
    return nullptr;
  }
  return std::make_shared<const CacheFolder>(cache, path, std::move(lock));
}

CacheFolder::CacheFolder(BuildCache cache, fs::path path, Descriptor lock)
    : cache_(std::move(cache)), path_(std::move(path)), lock_(std::move(lock)) {}

CacheFolder::~CacheFolder() {
  ::futimens(lock_.get(), nullptr);
  if (::flock(lock_.get(), LOCK_EX | LOCK_NB) == 0) ::rmdir(path_.c_str());
  lock_.close();
  evict_folders_when_due(cache_);
}

void evict_folders(const BuildCache& cache) {
  std::vector<std::pair<fs::file_time_type, fs::path>> folders;
  std::error_code error;
  for (fs::directory_iterator at(folders_of(cache), error), end; !error && at != end;
       at.increment(error)) {
    std::error_code gone;
    if (at->is_directory(gone)) folders.emplace_back(at->last_write_time(gone), at->path());
  }
  std::ranges::sort(folders, std::greater());
  uintmax_t room = cache.limit_bytes();
  for (const auto& [used, folder] : folders) {
    // One that does not fit takes no room, so an entry cannot empty the cache by filling its own.
    if (const uintmax_t bytes = disk_bytes(folder); bytes <= room) {
      room -= bytes;
    } else {
      remove_unless_in_use(folder);
    }
  }
}

void evict_folders_when_due(const BuildCache& cache) {
  if (cache.limit_bytes() == 0) return;
  const fs::path stamp = folders_of(cache) / "last_eviction";
  std::error_code absent;
  const fs::file_time_type last = fs::last_write_time(stamp, absent);
  if (!absent &&
      std::chrono::abs(fs::file_time_type::clock::now() - last) < std::chrono::minutes(1))
    return;
  const Descriptor file(::open(stamp.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  if (file && ::futimens(file.get(), nullptr) == 0) evict_folders(cache);
}

}  // namespace kjudge
