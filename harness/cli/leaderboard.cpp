// kjudge leaderboard: standings over files and folders of records.
#include "report/leaderboard/leaderboard.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <set>
#include <utility>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/report_options.hpp"
#include "device/host_info.hpp"
#include "problem/case.hpp"
#include "record/stored_record.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// Each reader holds a file and its tree, so more would cost memory for little time.
constexpr int kMostReaders = 4;

struct Source {
  std::string path;
  std::string name;    ///< as the report gives it, without the folders above the one that was named
  bool found = false;  ///< in a folder, and not named itself
  std::vector<Entry> entries;
  std::string damage;  ///< the cause, which does not name the path
};

void search(const fs::path& folder, const fs::path& name, std::set<fs::path>& searched,
            std::vector<Source>& sources) {
  std::error_code error;
  if (!searched.insert(fs::weakly_canonical(folder, error)).second) return;  // links may loop
  std::vector<fs::directory_entry> items;
  for (fs::directory_iterator item(folder, error); !error && item != end(item);
       item.increment(error))
    items.push_back(*item);
  if (error) sources.push_back({folder, name / "", true, {}, error.message()});
  std::ranges::sort(items, {},
                    [](const auto& item) -> const std::string& { return item.path().native(); });
  for (const fs::directory_entry& item : items) {
    const fs::path own = item.path().filename();
    if (own.native().starts_with('.')) continue;
    if (item.is_directory(error)) {
      search(item.path(), name / own, searched, sources);
    } else if (fold_name(own.extension().native()) == ".json") {
      // Reading a pipe could wait for ever.
      sources.push_back(
          {item.path(), name / own, true, {}, item.is_other(error) ? "not a plain file" : ""});
    }
  }
}

std::vector<Source> find_sources(const std::vector<std::string>& paths) {
  std::vector<Source> sources;
  std::set<fs::path> searched;
  for (const std::string& path : paths) {
    std::error_code error;
    if (fs::is_directory(path, error)) {
      search(path, "", searched, sources);
    } else {
      sources.push_back({path, fs::path(path).filename()});
    }
  }
  return sources;
}

void read_source(Source& source) {
  if (!source.damage.empty()) return;
  try {
    const std::string text = read_file(source.path, kMaxRecordBytes);
    if (source.found && is_report(text)) return;
    source.entries = entries_of(open_record(text, source.path), source.name);
  } catch (const UsageError& error) {
    const std::string_view message = error.what();
    const std::string opening = printable(source.path) + ": ";
    const size_t at = message.find(opening);
    source.damage = at == std::string::npos ? message : message.substr(at + opening.size());
  }
}

void read_sources(std::vector<Source>& sources) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t i = 0; (i = next++) < sources.size();) read_source(sources[i]);
  };
  std::vector<std::future<void>> readers(
      static_cast<size_t>(std::clamp(usable_cores(), 1, kMostReaders)));
  for (std::future<void>& reader : readers) reader = std::async(std::launch::async, work);
  for (std::future<void>& reader : readers) reader.get();
}

LeaderboardRules rules_of(const Options& options) {
  LeaderboardRules rules;
  if (!options.title.empty()) rules.title = options.title;
  rules.by_speed = find_name("order", options.order, {"contest", "speed"}) == 1;
  if (!options.p_values.empty()) rules.p_values.clear();
  for (const std::string& text : options.p_values) {
    const double p = parse_number(text).value_or(-1);
    if (!std::isfinite(p) || p < 0)
      throw UsageError(
          fmt::format("--fast-p is {}, but must be a speedup, such as 1.5", in_quotes(text)));
    rules.p_values.push_back(p);
  }
  return rules;
}

}  // namespace

int leaderboard_command(const Options& options) {
  const Destination destination(options, {Format::kJunit, Format::kGbench});
  LeaderboardRules rules = rules_of(options);
  std::vector<Source> sources = find_sources(options.operands);
  read_sources(sources);

  std::vector<Entry> entries;
  std::vector<std::string> damaged;
  for (Source& source : sources) {
    for (Entry& entry : std::exchange(source.entries, {})) entries.push_back(std::move(entry));
    if (source.damage.empty()) continue;
    notify(fmt::format("left out {}: {}", printable(source.path), source.damage));
    damaged.push_back(fmt::format("{}: {}", source.name, source.damage));
  }
  if (entries.empty()) {
    throw UsageError(
        fmt::format("there are no results in {}; `kjudge run --json FILE` writes a record",
                    shorten(printable(join(options.operands, ", ")), kPageWidth)));
  }
  Leaderboard leaderboard = rank_entries(std::move(entries), std::move(rules));
  leaderboard.damaged = std::move(damaged);
  destination.write(render(leaderboard, destination.style()));
  return leaderboard.damaged.empty() ? kExitOk : kExitUsage;
}

}  // namespace kjudge
