#include "submission/build_cache.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <vector>

#include "support/errors.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

constexpr std::string_view kExtension = ".kjbuild";
constexpr size_t kHashLength = 64;

// An entry is the hash of all that follows; then pairs of a path and its fingerprint, an empty
// path, and what the compiler printed, each ended by a NUL; then the module.
std::string pack(const CacheEntry& entry) {
  std::string body;
  for (const auto& [path, print] : entry.inputs)
    body += fmt::format("{}{}{}{}", path, '\0', print, '\0');
  std::string printed = entry.printed;
  std::erase(printed, '\0');
  body += '\0' + printed + '\0' + entry.module;
  return sha256(body) + body;
}

std::optional<CacheEntry> unpack(std::string_view bytes) {
  if (bytes.size() < kHashLength || !bytes.starts_with(sha256(bytes.substr(kHashLength))))
    return {};
  bytes.remove_prefix(kHashLength);
  const auto next = [&] {
    std::string field(bytes.substr(0, bytes.find('\0')));
    bytes.remove_prefix(std::min(field.size() + 1, bytes.size()));
    return field;
  };
  CacheEntry entry;
  for (std::string path; !(path = next()).empty();) entry.inputs[path] = next();
  entry.printed = next();
  entry.module = bytes;
  return entry;
}

}  // namespace

std::string fingerprint(const fs::path& path) {
  constexpr uintmax_t kMostHashedBytes = 8 << 20;
  std::error_code error;
  const uintmax_t size = fs::file_size(path, error);
  if (error) return "";
  if (size <= kMostHashedBytes) return sha256(try_read_file(path).value_or(""));
  return fmt::format("{} {}", size, fs::last_write_time(path, error).time_since_epoch().count());
}

int64_t changed_at_ns(const fs::path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return INT64_MAX;
  return int64_t{status.st_ctim.tv_sec} * 1'000'000'000 + status.st_ctim.tv_nsec;
}

std::string change_stamp(const fs::path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return "";
  return fmt::format("{} {} {} {}.{}", status.st_dev, status.st_ino, status.st_size,
                     status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

BuildCache BuildCache::from_environment() {
  fs::path folder = environment_value("KJUDGE_CACHE_DIR");
  if (const fs::path base = environment_value("XDG_CACHE_HOME"); folder.empty() && !base.empty()) {
    folder = base / "kjudge";
  }
  if (const fs::path home = environment_value("HOME"); folder.empty() && !home.empty()) {
    folder = home / ".cache/kjudge";
  }
  const std::string text = environment_value("KJUDGE_CACHE_MIB");
  const std::optional<uint64_t> limit_mib = text.empty() ? 1024 : parse_whole(text);
  if (!limit_mib || *limit_mib > UINT32_MAX) {
    throw UsageError(
        fmt::format("KJUDGE_CACHE_MIB is {}, but must be a whole number", in_quotes(text)));
  }
  return {folder, folder.empty() ? 0 : *limit_mib << 20};
}

fs::path BuildCache::path_of(const std::string& key) const {
  return folder_ / (sha256(key) + std::string(kExtension));
}

std::optional<CacheEntry> BuildCache::find(const std::string& key) const {
  if (limit_bytes_ == 0) return std::nullopt;
  std::optional<CacheEntry> entry = unpack(try_read_file(path_of(key)).value_or(""));
  if (!entry) return std::nullopt;
  for (const auto& [path, print] : entry->inputs) {
    if (fingerprint(path) != print) return std::nullopt;
  }
  std::error_code ignored;
  fs::last_write_time(path_of(key), fs::file_time_type::clock::now(), ignored);
  return entry;
}

void BuildCache::store(const std::string& key, const CacheEntry& entry) const {
  if (limit_bytes_ == 0) return;
  std::error_code ignored;
  fs::create_directories(folder_, ignored);
  write_file_atomically(path_of(key), pack(entry));
  evict();
}

void BuildCache::evict() const {
  struct Stored {
    fs::file_time_type used;
    uintmax_t size;
    fs::path path;
  };
  std::vector<Stored> entries;
  std::error_code error;
  for (fs::directory_iterator at(folder_, error), end; !error && at != end; at.increment(error)) {
    if (at->path().extension() != kExtension) continue;  // the folder may hold the user's files
    std::error_code gone;
    const Stored entry{at->last_write_time(gone), at->file_size(gone), at->path()};
    if (!gone) entries.push_back(entry);
  }
  std::ranges::sort(entries, std::greater(), &Stored::used);
  uintmax_t total = 0;
  for (const Stored& entry : entries) {
    total += entry.size;
    if (total > limit_bytes_) fs::remove(entry.path, error);
  }
}

}  // namespace kjudge
