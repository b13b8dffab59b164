#include "support/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <random>

#include "support/descriptor.hpp"
#include "support/errors.hpp"
#include "support/out_of_memory.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

constexpr std::string_view kDraftPrefix = ".kjudge-";

/// Stops soon after `limit_bytes`, so that an endless file ends too. Sets errno on failure.
std::optional<std::string> read_up_to(const fs::path& path, size_t limit_bytes) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return std::nullopt;
  std::string content;
  std::array<char, 16384> block;
  while (content.size() <= limit_bytes) {
    const ssize_t count = ::read(file.get(), block.data(), block.size());
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return std::nullopt;
    if (count > 0) content.append(block.data(), static_cast<size_t>(count));
  }
  return content;
}

std::string failure(std::string_view action, const fs::path& path, int error = errno) {
  return fmt::format("cannot {} {}: {}", action, printable(path.string()), std::strerror(error));
}

bool is_device_or_pipe(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(fs::status(path, ignored));
}

/// Also follows a link whose target does not exist yet.
fs::path follow_links(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code ignored;
  for (int links = 0; links < kMostLinks && fs::is_symlink(path, ignored); ++links) {
    path = path.parent_path() / fs::read_symlink(path, ignored);
  }
  return path;
}

/// A new file beside `target`, on the same file system so that it can be renamed over it.
std::pair<Descriptor, fs::path> create_beside(const fs::path& target) {
  fs::path path =
      target.parent_path() / fmt::format("{}{:08x}", kDraftPrefix, std::random_device()());
  Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  return {std::move(file), std::move(path)};
}

constexpr std::string_view kScratchPattern = "XXXXXX";

/// It stands for the host too, since on a shared file system another host's lock may not show.
std::string scratch_prefix() {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  return fmt::format("kjudge-{:08x}-",
                     static_cast<uint32_t>(std::hash<std::string_view>()(host.data())));
}

/// Empty for a link, a file, or another user's folder.
Descriptor open_own_folder(const fs::path& path) {
  Descriptor folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status {};
  const bool ours = folder && ::fstat(folder.get(), &status) == 0 && status.st_uid == ::geteuid();
  return ours ? std::move(folder) : Descriptor();
}

void remove_abandoned_scratch(const fs::path& parent, const std::string& prefix) {
  std::error_code error;
  for (fs::directory_iterator at(parent, error), end; !error && at != end; at.increment(error)) {
    const std::string name = at->path().filename();
    if (!name.starts_with(prefix) || name.size() != prefix.size() + kScratchPattern.size())
      continue;
    const Descriptor folder = open_own_folder(at->path());
    if (folder && ::flock(folder.get(), LOCK_EX | LOCK_NB) == 0) remove_tree(at->path());
  }
}

}  // namespace

std::string read_file(const fs::path& path, size_t limit_bytes) {
  std::optional<std::string> content =
      name_file_if_out_of_memory(path, [&] { return read_up_to(path, limit_bytes); });
  if (!content) throw UsageError(failure("read", path));
  if (content->size() > limit_bytes) {
    throw UsageError(fmt::format("{}: the file is larger than the limit of {}",
                                 printable(path.string()),
                                 format_bytes(static_cast<double>(limit_bytes))));
  }
  return std::move(*content);
}

std::optional<std::string> try_read_file(const fs::path& path) {
  return read_up_to(path, SIZE_MAX);
}

std::string read_opening(const fs::path& path) { return read_up_to(path, 0).value_or(""); }

std::optional<std::string> read_plain_file(const fs::path& path, size_t limit_bytes) {
  std::error_code error;
  const bool plain = fs::is_regular_file(fs::symlink_status(path, error));
  if (!plain || fs::file_size(path, error) > limit_bytes) return std::nullopt;
  return name_file_if_out_of_memory(path, [&] { return read_up_to(path, limit_bytes); });
}

void check_writable(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored) || !path.has_filename()) {
    throw UsageError(failure("write", path, EISDIR));
  }
  if (::access(path.c_str(), W_OK) != 0 && errno != ENOENT) {
    throw UsageError(failure("write", path));
  }
  if (is_device_or_pipe(path)) return;
  const auto [file, probe] = create_beside(follow_links(path));
  if (!file) {
    throw UsageError(errno == ENOENT ? fmt::format("cannot write {}: its folder does not exist",
                                                   printable(path.string()))
                                     : failure("write", path));
  }
  fs::remove(probe, ignored);
}

void write_file_atomically(const fs::path& path, std::string_view content) {
  if (is_device_or_pipe(path)) {
    const Descriptor file(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!file || !write_all(file.get(), content)) throw MachineError(failure("write", path));
    return;
  }
  const fs::path target = follow_links(path);
  const auto [file, draft] = create_beside(target);
  if (!file) throw MachineError(failure("write", path));
  struct stat old {};
  if (::stat(target.c_str(), &old) == 0) ::fchmod(file.get(), old.st_mode & 0777);
  if (!write_all(file.get(), content) || ::fsync(file.get()) != 0 ||
      ::rename(draft.c_str(), target.c_str()) != 0) {
    const int error = errno;
    ::unlink(draft.c_str());
    throw MachineError(failure("write", path, error));
  }
}

void remove_old_drafts(const fs::path& folder) {
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(1);
  std::error_code error;
  for (const fs::directory_entry& file : fs::directory_iterator(folder, error)) {
    const std::string name = file.path().filename();
    const bool draft = name.starts_with(kDraftPrefix) && name.size() == kDraftPrefix.size() + 8;
    if (draft && file.last_write_time(error) < long_ago) fs::remove(file, error);
  }
}

std::string folder_name(const fs::path& folder) {
  return (fs::absolute(folder) / "").lexically_normal().parent_path().filename();
}

std::optional<fs::path> find_program(const std::string& name) {
  const std::vector<std::string> folders = name.find('/') == std::string::npos
                                               ? split(environment_value("PATH"), ':')
                                               : std::vector<std::string>{""};
  for (const std::string& folder : folders) {
    const fs::path path = fs::path(folder) / name;
    std::error_code ignored;
    if (fs::is_regular_file(path, ignored) && ::access(path.c_str(), X_OK) == 0) {
      return fs::absolute(path);
    }
  }
  return std::nullopt;
}

std::string environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void remove_tree(const fs::path& folder) {
  std::error_code error;
  fs::remove_all(folder, error);
  if (!error) return;
  fs::permissions(folder, fs::perms::owner_all, error);
  for (fs::directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
    if (fs::is_directory(at->symlink_status(error))) remove_tree(at->path());
  }
  fs::remove_all(folder, error);
}

ScratchFolder::ScratchFolder(const fs::path& parent) {
  fs::path folder = parent.empty() ? fs::path(environment_value("TMPDIR")) : parent;
  if (folder.empty()) folder = "/tmp";
  const std::string prefix = scratch_prefix();
  remove_abandoned_scratch(folder, prefix);
  // Another run may take a new folder for abandoned before it is locked, and then we make another.
  for (bool lost = true; lost;) {
    std::string pattern = fs::absolute(folder / prefix).concat(kScratchPattern);
    if (::mkdtemp(pattern.data()) == nullptr) {
      throw MachineError(failure("make a scratch folder in", folder));
    }
    path_ = pattern;
    lock_ = open_own_folder(path_);
    // Where folders cannot be locked, no other run can take the lock either.
    const bool taken = ::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    lost = taken || ::access(path_.c_str(), F_OK) != 0;
  }
}

ScratchFolder::~ScratchFolder() { remove_tree(path_); }

}  // namespace kjudge
