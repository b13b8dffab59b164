// Finished builds, kept between runs.
//
// An entry is one file that appears whole by a rename, and is copied out before it is used. So
// runs may share the folder, and evict from it, without locks.
#pragma once

#include <map>

#include "support/files.hpp"

namespace kjudge {

/// What a file holds now: its hash, or for a large library its size and time. "" if it is absent.
std::string fingerprint(const fs::path& path);

/// When the file or its attributes last changed, by the system's clock. INT64_MAX if it is absent.
int64_t changed_at_ns(const fs::path& path);

/// Differs once the file has been written or replaced, even if its old bytes and time are put back.
std::string change_stamp(const fs::path& path);

struct CacheEntry {
  /// Each file that the build read, and its fingerprint.
  std::map<std::string, std::string> inputs;
  std::string printed;
  std::string module;
};

class BuildCache {
 public:
  BuildCache(fs::path folder, uintmax_t limit_bytes)
      : folder_(std::move(folder)), limit_bytes_(limit_bytes) {}

  /// As KJUDGE_CACHE_DIR and KJUDGE_CACHE_MIB say. Throws UsageError if the limit is no number.
  static BuildCache from_environment();

  const fs::path& folder() const { return folder_; }
  uintmax_t limit_bytes() const { return limit_bytes_; }

  /// Nothing if the entry is absent or damaged, or if any of its inputs has changed.
  std::optional<CacheEntry> find(const std::string& key) const;

  /// Then evicts the least recently used entries beyond the limit. Throws MachineError.
  void store(const std::string& key, const CacheEntry& entry) const;

 private:
  fs::path path_of(const std::string& key) const;
  void evict() const;

  fs::path folder_;
  uintmax_t limit_bytes_;
};

}  // namespace kjudge
