#include "submission/submission_files.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <array>

#include "submission/build_cache.hpp"
#include "submission/submission.hpp"
#include "support/errors.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// Each is a mount, and bubblewrap takes 9,000 arguments.
constexpr size_t kMostOwnItems = 1000;

void check_count(const std::vector<fs::path>& items, const fs::path& folder) {
  if (items.size() <= kMostOwnItems) return;
  throw UsageError(fmt::format("{} holds more than {} files; move some into a subfolder",
                               printable(folder.string()), kMostOwnItems));
}

/// With the hidden ones.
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
    // A sandbox shows a folder whole.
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
  std::erase_if(items, [](const fs::path& item) {
    return item.filename().native().starts_with('.') || item.filename() == "__pycache__";
  });
  return items;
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
  constexpr std::array kExtensions{".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc", ".inl"};
  const fs::path folder = source.has_parent_path() ? source.parent_path() : ".";
  std::vector<fs::path> headers = items_of(folder);
  std::erase_if(headers, [&](const fs::path& item) {
    std::error_code ignored;
    const bool fits = fs::is_directory(item, ignored)
                          ? item.filename() == "include"
                          : std::ranges::count(kExtensions, item.extension()) > 0;
    // A link named as a header could stand for a rival's source in the same folder.
    return !fits || fs::is_symlink(item, ignored);
  });
  check_count(headers, folder);
  return headers;
}

bool mentions(const fs::path& file, std::string_view word) {
  return read_plain_file(file, kMaxSourceBytes).value_or("").find(word) != std::string::npos;
}

bool has_prompt(fs::path source) {
  source.replace_filename("prompt.txt");
  std::error_code ignored;
  return fs::is_regular_file(source, ignored) && fs::file_size(source, ignored) > 0;
}

std::string hash_files(const std::vector<fs::path>& paths, const fs::path& base) {
  std::string hashes;
  std::error_code ignored;
  for (const fs::path& path : paths) add_hash(path, base, !fs::is_directory(path, ignored), hashes);
  return sha256(hashes);
}

}  // namespace kjudge
