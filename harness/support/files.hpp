// Reading and writing whole files.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "support/descriptor.hpp"

namespace kjudge {

namespace fs = std::filesystem;

/// Throws UsageError, naming the file, if it cannot be read or holds more than `limit_bytes`.
std::string read_file(const fs::path& path, size_t limit_bytes);

/// For files that may well be absent, such as those under /proc.
std::optional<std::string> try_read_file(const fs::path& path);

/// The first few kilobytes, or "".
std::string read_opening(const fs::path& path);

/// For what a submission may have left: nothing if it is a link or a pipe, or beyond the limit.
std::optional<std::string> read_plain_file(const fs::path& path, size_t limit_bytes);

/// Throws UsageError unless write_file_atomically can be expected to succeed. Changes nothing.
void check_writable(const fs::path& path);

/// A reader sees the old file or the whole new one. Links are followed, and a device or pipe is
/// written in place. Throws MachineError.
void write_file_atomically(const fs::path& path, std::string_view content);

/// Those that write_file_atomically was writing when its process was killed.
void remove_old_drafts(const fs::path& folder);

/// Its own name, also for "." or with a slash at the end.
std::string folder_name(const fs::path& folder);

/// The first executable of this name on PATH; a name with a slash stands for itself.
std::optional<fs::path> find_program(const std::string& name);

/// An environment variable's value, or "" if it is not set.
std::string environment_value(const char* name);

/// As far as it can, also where the owner has made a folder read-only.
void remove_tree(const fs::path& folder);

/// A private folder that is removed with this object. It is locked while in use, so that a later
/// one can tell which of its neighbours were left by a killed process, and remove them.
class ScratchFolder {
 public:
  /// Inside `parent`, or the system's temporary folder. Throws MachineError.
  explicit ScratchFolder(const fs::path& parent = {});
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
  Descriptor lock_;
};

}  // namespace kjudge
