#include "batch/scratch.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <array>

namespace kjudge {
namespace {

/// Made only once the lock is held.
constexpr const char* kBatchMarker = ".batch";

/// Empty if another has it, or it is not a folder of this user's.
Descriptor lock_folder_if_free(const fs::path& path) {
  Descriptor folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status {};
  const bool ours = folder && ::fstat(folder.get(), &status) == 0 && status.st_uid == ::geteuid();
  return ours && ::flock(folder.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(folder) : Descriptor();
}

}  // namespace

BatchScratch::BatchScratch() {
  // With the host's name, since on a shared file system another host's lock may not show.
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  std::error_code error;
  for (const fs::path& other : fs::directory_iterator(folder_.path().parent_path(), error)) {
    if (!other.filename().string().starts_with("kjudge-")) continue;
    if (read_plain_file(other / kBatchMarker, host.size()) != host.data()) continue;
    if (const Descriptor abandoned = lock_folder_if_free(other)) remove_tree(other);
  }
  lock_ = lock_folder_if_free(folder_.path());
  if (lock_) write_file_atomically(folder_.path() / kBatchMarker, host.data());
  ::setenv("TMPDIR", folder_.path().c_str(), 1);
}

}  // namespace kjudge
