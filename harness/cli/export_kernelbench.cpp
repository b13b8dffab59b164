// kjudge export --format kernelbench: a batch's records as the files of KernelBench's analysis.
#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_set>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/kernelbench_options.hpp"
#include "cli/report_options.hpp"
#include "device/host_info.hpp"
#include "report/leaderboard/record_search.hpp"
#include "report/writers/kernelbench_files.hpp"
#include "submission/submission_files.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

constexpr const char* kBaselineFile = "baseline_time_kjudge.json";
constexpr size_t kMostExportBytes = size_t{256} << 20;

/// Each result once. Throws UsageError unless all are from one device.
std::vector<RankedResult*> distinct_results(std::vector<RankedResult>& results) {
  std::vector<RankedResult*> distinct;
  std::unordered_set<size_t> seen;
  for (RankedResult& result : results) {
    const RankedResult& first = results.front();
    if (result.key.device_name != first.key.device_name ||
        result.key.timing_method != first.key.timing_method) {
      throw UsageError(printable(
          fmt::format("{} is from {} ({}), but {} is from {} ({}); keep a folder for each device",
                      result.record, result.key.device_name, result.key.timing_method, first.record,
                      first.key.device_name, first.key.timing_method)));
    }
    if (seen.insert(result.fingerprint).second) distinct.push_back(&result);
  }
  return distinct;
}

/// A folder's name for each run. KernelBench keeps one level in a folder.
std::vector<std::string> folder_names(const std::vector<KernelBenchRun>& runs) {
  constexpr size_t kMostNameWidth = 60;
  std::vector<std::string> names;
  std::set<std::string> taken;
  for (const KernelBenchRun& run : runs) {
    std::string name = shorten(printable(run.name), kMostNameWidth);
    // An author's name must not lead out of the folder.
    std::ranges::replace(name, '/', '_');
    if (name.empty() || name.starts_with('.')) name.insert(0, "_");
    const auto on_another_level = [&](const KernelBenchRun& other) {
      return other.name == run.name && other.level != run.level;
    };
    if (std::ranges::any_of(runs, on_another_level)) name += fmt::format("_level_{}", run.level);
    for (const std::string& term : describe_terms(run.terms)) name += "_" + fold_name(term);
    while (!taken.insert(name).second) name += '_';
    names.push_back(name);
  }
  return names;
}

/// Before any is written, so that a refusal changes nothing.
void check_replaceable(const fs::path& file) {
  if (std::error_code ignored; !fs::exists(file, ignored)) return;
  if (read_file(file, kMostExportBytes).find(kExportMark) != std::string::npos) return;
  throw UsageError(fmt::format("kjudge did not write {}; move it, or choose another --output",
                               printable(file.native())));
}

void check_outside_records(const fs::path& output, const fs::path& records) {
  fs::path existing = fs::absolute(output).lexically_normal();
  for (std::error_code ignored; !fs::exists(existing, ignored);) existing = existing.parent_path();
  if (!stays_within(existing, records)) return;
  throw UsageError(fmt::format("--output {} lies among the records, and would be read as one",
                               printable(output.native())));
}

void write_folders(const fs::path& output, const std::vector<KernelBenchRun>& runs,
                   const LevelProblems& levels) {
  const std::vector<std::string> names = folder_names(runs);
  std::map<fs::path, std::string> files;
  Page page = new_page();
  page.paragraph("To analyse each run, in KernelBench's checkout:");
  for (size_t i = 0; i < runs.size(); ++i) {
    const KernelBenchRun& run = runs[i];
    const fs::path folder = output / names[i];
    files[folder / "eval_results.json"] = format_eval_results(run);
    files[folder / "pass_at_k_results.json"] = format_pass_at_k(run);
    files[folder / kBaselineFile] = format_baseline_times(run, levels.at(run.level));
    page.command(fmt::format("python scripts/benchmark_eval_analysis.py {} level={} "
                             "hardware=kjudge baseline=kjudge {} {}",
                             shell_quote("run_name=" + names[i]), run.level,
                             shell_quote("eval_results_dir=" + output.native()),
                             shell_quote("baseline_file=" + (folder / kBaselineFile).native())),
                 2);
  }
  for (const auto& [file, text] : files) check_replaceable(file);
  for (const auto& [file, text] : files) {
    std::error_code error;
    fs::create_directories(file.parent_path(), error);
    if (error) {
      throw UsageError(fmt::format("cannot make {}: {}", printable(file.parent_path().native()),
                                   error.message()));
    }
    write_file_atomically(file, text);
  }
  print(page);
}

}  // namespace

int export_kernelbench_command(const Options& options) {
  const std::string& output = options.output;
  const bool to_console = output.empty() || output == "-" || output == "/dev/stdout";
  if (!to_console) check_outside_records(output, options.operands.front());
  FoundResults found = read_records(options.operands, usable_cores());
  // A sample that was left out would lower fast_p unseen.
  if (!found.damaged.empty())
    throw UsageError(printable(found.damaged.front().path) + ": " + found.damaged.front().cause);
  const LevelProblems levels = find_levels(options, found.results);
  const SampleRules rules{.by_wall = ranks_by_wall(options, found.results),
                          .require_own_kernel = options.require_own_kernel};
  std::vector<KernelBenchRun> runs = gather_runs(distinct_results(found.results), levels, rules);
  std::erase_if(runs, [](const KernelBenchRun& run) { return run.samples.empty(); });
  if (runs.empty()) throw UsageError("no sample is for a problem of its level; check --problems");

  if (!to_console && !has_extension(output, ".json")) {
    write_folders(fs::absolute(output).lexically_normal(), runs, levels);
    return kExitOk;
  }
  if (runs.size() > 1) {
    throw UsageError(
        fmt::format("eval_results.json holds one run on one level, and there are {}: {}; give "
                    "--output a folder",
                    runs.size(), first_few(folder_names(runs))));
  }
  Destination(options).write(format_eval_results(runs.front()));
  return kExitOk;
}

}  // namespace kjudge
