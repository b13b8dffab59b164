#include "submission/submission_files.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <map>
#include <mutex>

#include "submission/build_cache.hpp"
#include "submission/submission.hpp"
#include "support/errors.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// Each item that is shown or hidden is a mount, and bubblewrap takes 9,000 arguments.
constexpr size_t kMostOwnItems = 1000;
constexpr size_t kMostHiddenItems = 1000;

void check_count(const std::vector<fs::path>& items, const fs::path& folder) {
  if (items.size() <= kMostOwnItems) return;
  throw UsageError(fmt::format("{} holds more than {} files; move some into a subfolder",
                               printable(folder.string()), kMostOwnItems));
}

bool is_hidden(const fs::path& item) {
  return item.filename().native().starts_with('.') || item.filename() == "__pycache__";
}

/// What a folder holds, hidden items included, in order of name.
std::vector<fs::path> every_item_of(const fs::path& folder, std::error_code& error) {
  std::vector<fs::path> items;
  for (fs::directory_iterator at(folder, error), end; !error && at != end; at.increment(error))
    items.push_back(at->path());
  std::ranges::sort(items);
  return items;
}

void add_hash(const fs::path& path, const fs::path& base, bool follow, std::string& hashes) {
  std::error_code error;
  hashes += path.lexically_relative(base).string() + '\0';
  if (!follow && fs::is_symlink(path, error)) {
    hashes += fs::read_symlink(path, error).string();
  } else if (fs::is_directory(path, error)) {
    // Hidden items count too: outside a sandbox, a submission can read them.
    for (const fs::path& item : every_item_of(path, error))
      add_hash(item, base, /*follow=*/false, hashes);
    if (error) hashes += "unreadable";
  } else {
    hashes += fingerprint(path);
  }
  hashes += '\0';
}

bool same_but_for_case(std::string_view one, std::string_view other) {
  return one.size() == other.size() && ::strncasecmp(one.data(), other.data(), one.size()) == 0;
}

bool is_header(const fs::path& item) {
  constexpr std::array kExtensions{".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc", ".inl"};
  return std::ranges::any_of(kExtensions,
                             [&](const char* one) { return has_extension(item, one); });
}

bool is_prompt(const fs::path& item) { return has_name(item, "prompt.txt"); }

bool is_header_or_their_folder(const fs::path& item) {
  if (!is_header(item) && !has_name(item, "include")) return false;
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(item, ignored);
  // A link named as a header could stand for a rival's source in the same folder.
  return !fs::is_symlink(status) && fs::is_directory(status) == has_name(item, "include");
}

/// The headers beside a source, their folder, and what is named as a prompt.
///
/// A batch asks for each of its sources. So that thousands in one folder take linear time, a large
/// folder's answer is kept for as long as the folder does not change.
std::vector<fs::path> companions_of(const fs::path& source) {
  constexpr size_t kLargeFolder = 64;
  // File times may be whole seconds, so a folder that changed lately can change again unnoticed.
  constexpr std::chrono::milliseconds kSettlingTime(1100);
  static std::mutex mutex;
  static std::map<fs::path, std::pair<std::string, std::vector<fs::path>>> kept;

  const fs::path folder = source.has_parent_path() ? source.parent_path() : ".";
  const std::string stamp = change_stamp(folder);
  const std::lock_guard lock(mutex);
  if (const auto known = kept.find(folder); known != kept.end() && known->second.first == stamp)
    return known->second.second;
  const bool settled = std::chrono::nanoseconds(changed_at_ns(folder)) <
                       std::chrono::system_clock::now().time_since_epoch() - kSettlingTime;
  std::vector<fs::path> items = items_of(folder);
  const bool large = items.size() >= kLargeFolder;
  std::erase_if(items, [](const fs::path& item) {
    return !is_prompt(item) && !is_header_or_their_folder(item);
  });
  if (large && settled) kept[folder] = {stamp, items};
  return items;
}

void add_stamps(const fs::path& path, std::string& stamps) {
  std::error_code error;
  if (!fs::is_directory(fs::symlink_status(path, error))) {
    stamps += path.native() + '\0' + change_stamp(path) + '\0';
    return;
  }
  // Python's caches are left out, since it may write them while an entry is judged.
  for (const fs::path& item : every_item_of(path, error)) {
    if (item.filename() != "__pycache__") add_stamps(item, stamps);
  }
}

}  // namespace

bool has_name(const fs::path& path, std::string_view name) {
  return same_but_for_case(path.filename().native(), name);
}

bool has_extension(const fs::path& path, std::string_view extension) {
  return same_but_for_case(path.extension().native(), extension);
}

bool is_python_file(const fs::path& path) { return has_extension(path, ".py"); }

std::vector<fs::path> items_of(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> items = every_item_of(folder, error);
  if (error) {
    throw UsageError(
        fmt::format("cannot read {}: {}", printable(folder.string()), error.message()));
  }
  std::erase_if(items, is_hidden);
  return items;
}

fs::path item_named(const fs::path& folder, std::string_view name) {
  std::error_code error;
  if (fs::exists(folder / name, error)) return folder / name;
  for (const fs::path& item : every_item_of(folder, error)) {
    if (has_name(item, name)) return item;
  }
  return folder / name;
}

bool stays_within(const fs::path& path, const fs::path& folder) {
  std::error_code lost;
  std::error_code folder_lost;
  const fs::path real = fs::canonical(path, lost);
  const fs::path home = fs::canonical(folder, folder_lost);
  return !lost && !folder_lost &&
         std::mismatch(home.begin(), home.end(), real.begin(), real.end()).first == home.end();
}

std::vector<fs::path> own_items_of(const fs::path& folder) {
  std::vector<fs::path> items = items_of(folder);
  check_count(items, folder);
  std::erase_if(items, [&](const fs::path& item) { return !stays_within(item, folder); });
  return items;
}

std::vector<fs::path> headers_beside(const fs::path& source) {
  std::vector<fs::path> headers = companions_of(source);
  std::erase_if(headers, is_prompt);
  check_count(headers, source.has_parent_path() ? source.parent_path() : ".");
  return headers;
}

std::vector<fs::path> hidden_items_below(const std::vector<fs::path>& paths) {
  std::vector<fs::path> hidden;
  for (const fs::path& path : paths) {
    std::error_code error;
    fs::recursive_directory_iterator at(path, fs::directory_options::skip_permission_denied, error);
    for (const fs::recursive_directory_iterator end; !error && at != end; at.increment(error)) {
      if (!is_hidden(*at)) continue;
      at.disable_recursion_pending();
      // Hiding a link would hide its target, which a stranger could aim at the judge's own files.
      if (std::error_code ignored; !at->is_symlink(ignored)) hidden.push_back(*at);
      if (hidden.size() <= kMostHiddenItems) continue;
      throw UsageError(fmt::format("{} brings the hidden files to more than {}; remove some",
                                   printable(path.string()), kMostHiddenItems));
    }
  }
  return hidden;
}

bool mentions(const fs::path& file, std::string_view word) {
  return read_plain_file(file, kMaxSourceBytes).value_or("").find(word) != std::string::npos;
}

bool has_prompt(const fs::path& source) {
  const auto has_text = [](const fs::path& item) {
    std::error_code ignored;
    return is_prompt(item) && fs::is_regular_file(item, ignored) &&
           fs::file_size(item, ignored) > 0;
  };
  try {
    return std::ranges::any_of(companions_of(source), has_text);
  } catch (const UsageError&) {
    return false;  // a file can be judged in a folder that cannot be listed
  }
}

std::string change_stamps(const std::vector<fs::path>& paths) {
  std::string stamps;
  for (const fs::path& path : paths) add_stamps(path, stamps);
  return stamps;
}

std::string hash_files(const std::vector<fs::path>& paths, const fs::path& base) {
  std::string hashes;
  std::error_code ignored;
  for (const fs::path& path : paths) add_hash(path, base, !fs::is_directory(path, ignored), hashes);
  return sha256(hashes);
}

}  // namespace kjudge
