// Folders in the build cache, for compilers that keep their own files: Triton and Inductor.
//
// Whoever uses a folder holds a shared lock on it, and a locked folder is never evicted. Code in
// a sandbox writes to these folders, so the judge only measures and removes what is in them.
#pragma once

#include <memory>
#include <string>

#include "submission/build_cache.hpp"
#include "support/descriptor.hpp"

namespace kjudge {

class CacheFolder {
 public:
  /// The folder that `key` had before, or an empty one. Null if the cache is off or cannot be used.
  static std::shared_ptr<const CacheFolder> open(const BuildCache& cache, const std::string& key);

  CacheFolder(BuildCache cache, fs::path path, Descriptor lock);
  CacheFolder(const CacheFolder&) = delete;
  CacheFolder& operator=(const CacheFolder&) = delete;
  /// Marks the folder as just used, or removes it if it is empty.
  ~CacheFolder();

  const fs::path& path() const { return path_; }

 private:
  BuildCache cache_;
  fs::path path_;
  Descriptor lock_;
};

/// Removes the least recently used folders, until the rest fit the cache's limit together.
void evict_folders(const BuildCache& cache);

/// Measuring every folder is slow, so this evicts only if nobody has in the last minute.
void evict_folders_when_due(const BuildCache& cache);

}  // namespace kjudge
