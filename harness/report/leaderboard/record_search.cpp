#include "report/leaderboard/record_search.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <set>
#include <utility>

#include "record/stored_record.hpp"
#include "report/writers/formats.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/out_of_memory.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// Each reading thread holds a file and its parsed tree, so more threads would cost memory and
/// save little time.
constexpr int kMostReaders = 4;

struct RecordFile {
  std::string path;
  std::string name;    ///< as the report gives it, without the folders above the one that was named
  bool found = false;  ///< in a folder, and not named itself
  std::vector<RankedResult> results;
  std::string damage;  ///< the cause, which does not name the path
};

void search(const fs::path& folder, const fs::path& name, std::set<fs::path>& searched,
            std::vector<RecordFile>& files) {
  std::error_code error;
  if (!searched.insert(fs::weakly_canonical(folder, error)).second) return;  // links may loop
  std::vector<fs::directory_entry> items;
  for (fs::directory_iterator item(folder, error); !error && item != end(item);
       item.increment(error))
    items.push_back(*item);
  if (error) files.push_back({folder, name / "", true, {}, error.message()});
  std::ranges::sort(items, {},
                    [](const auto& item) -> const std::string& { return item.path().native(); });
  for (const fs::directory_entry& item : items) {
    const fs::path own = item.path().filename();
    if (own.native().starts_with('.')) continue;
    if (item.is_directory(error)) {
      search(item.path(), name / own, searched, files);
    } else if (fold_name(own.extension().native()) == ".json") {
      // Reading a pipe could wait for ever.
      files.push_back(
          {item.path(), name / own, true, {}, item.is_other(error) ? "not a plain file" : ""});
    }
  }
}

std::vector<RecordFile> find_files(const std::vector<std::string>& paths) {
  std::vector<RecordFile> files;
  std::set<fs::path> searched;
  for (const std::string& path : paths) {
    std::error_code error;
    if (fs::is_directory(path, error)) {
      search(path, "", searched, files);
    } else {
      files.push_back({path, fs::path(path).filename()});
    }
  }
  return files;
}

void read_record_file(RecordFile& file) {
  if (!file.damage.empty()) return;
  try {
    const std::string text = read_file(file.path, kMaxRecordBytes);
    if (file.found && is_report(text)) return;
    file.results = name_file_if_out_of_memory(
        file.path, [&] { return summarize_results(open_record(text, file.path), file.name); });
  } catch (const std::runtime_error& error) {  // a bad file, or one too large for the memory
    const std::string_view message = error.what();
    const std::string opening = printable(file.path) + ": ";
    const size_t at = message.find(opening);
    file.damage = at == std::string::npos ? message : message.substr(at + opening.size());
  }
}

void read_in_parallel(std::vector<RecordFile>& files, int cores) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t i = 0; (i = next++) < files.size();) read_record_file(files[i]);
  };
  std::vector<std::future<void>> readers(static_cast<size_t>(std::clamp(cores, 1, kMostReaders)));
  for (std::future<void>& reader : readers) reader = std::async(std::launch::async, work);
  for (std::future<void>& reader : readers) reader.get();
}

}  // namespace

std::vector<std::string> record_files(const std::string& folder) {
  std::vector<std::string> paths;
  for (const RecordFile& file : find_files({folder})) {
    if (!file.damage.empty()) throw UsageError(printable(file.path) + ": " + file.damage);
    paths.push_back(file.path);
  }
  return paths;
}

FoundResults read_records(const std::vector<std::string>& paths, int cores) {
  std::vector<RecordFile> files = find_files(paths);
  read_in_parallel(files, cores);
  FoundResults found;
  for (RecordFile& file : files) {
    for (RankedResult& result : std::exchange(file.results, {}))
      found.results.push_back(std::move(result));
    if (!file.damage.empty()) found.damaged.push_back({file.path, file.name, file.damage});
  }
  return found;
}

}  // namespace kjudge
