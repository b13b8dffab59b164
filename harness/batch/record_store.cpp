#include "batch/record_store.hpp"

#include <fmt/core.h>

#include <set>

#include "record/record_json.hpp"
#include "record/stored_record.hpp"
#include "submission/submission_files.hpp"
#include "support/errors.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

std::optional<Record> try_read_record(const fs::path& path) {
  const std::optional<std::string> text = read_plain_file(path, kMaxRecordBytes);
  if (!text) return std::nullopt;
  try {
    return parse_record(*text);
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

fs::path aside(fs::path record) { return record += ".outdated"; }

/// A record that does not exist is no error.
void move_record(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::rename(from, to, error);
  if (!error || error == std::errc::no_such_file_or_directory) return;
  throw MachineError(
      fmt::format("cannot rename {}: {}", printable(from.string()), error.message()));
}

}  // namespace

void RecordStore::open_for_writing() const {
  std::error_code error;
  fs::create_directories(folder_, error);
  if (error)
    throw UsageError(
        fmt::format("cannot make {}: {}", printable(folder_.string()), error.message()));
  check_writable(folder_ / ".probe");
  remove_old_drafts(folder_);
}

/// The file name is readable, and harmless in any shell or file system. The hash keeps it unique.
fs::path RecordStore::path_of(const BatchItem& item) const {
  constexpr size_t kMostLetters = 120;
  std::string name = item.id.substr(item.id.size() - std::min(item.id.size(), kMostLetters));
  for (char& letter : name) {
    const auto code = static_cast<unsigned char>(letter);
    if (code >= 0x80 || std::isalnum(code) == 0) letter = '_';
  }
  return folder_ / fmt::format("{}-{:.16}.json", name, sha256(item.id));
}

std::optional<Record> RecordStore::read(const BatchItem& item) const {
  const fs::path path = path_of(item);
  std::error_code ignored;
  return try_read_record(fs::exists(path, ignored) ? path : aside(path));
}

void RecordStore::write(const BatchItem& item, const Record& record) const {
  write_file_atomically(path_of(item), format_record(record));
  std::error_code ignored;
  fs::remove(aside(path_of(item)), ignored);
}

void RecordStore::set_aside(const BatchItem& item) const {
  move_record(path_of(item), aside(path_of(item)));
}

void RecordStore::set_aside(const std::string& orphan) const {
  move_record(folder_ / orphan, aside(folder_ / orphan));
}

void RecordStore::put_back(const BatchItem& item) const {
  std::error_code ignored;
  if (!fs::exists(path_of(item), ignored)) move_record(aside(path_of(item)), path_of(item));
}

std::vector<fs::path> RecordStore::unowned(const std::vector<BatchItem>& items) const {
  std::error_code ignored;
  if (!fs::is_directory(folder_, ignored)) return {};
  std::set<fs::path> owned;
  for (const BatchItem& item : items) owned.insert({path_of(item), aside(path_of(item))});
  std::vector<fs::path> files = items_of(folder_);
  std::erase_if(files, [&](const fs::path& file) { return owned.contains(file); });
  return files;
}

std::vector<std::string> RecordStore::orphans(const std::vector<BatchItem>& items) const {
  std::vector<std::string> names;
  for (const fs::path& file : unowned(items)) {
    if (!has_extension(file, ".json")) continue;
    if (const auto record = try_read_record(file); record && record->batch)
      names.push_back(file.filename());
  }
  return names;
}

void RecordStore::visit_former(const std::vector<BatchItem>& items,
                               const std::function<void(const Record&)>& visit) const {
  for (const fs::path& file : unowned(items)) {
    if (!has_extension(file, ".json") && !has_extension(file, ".outdated")) continue;
    if (const auto record = try_read_record(file); record && record->batch) visit(*record);
  }
}

}  // namespace kjudge
