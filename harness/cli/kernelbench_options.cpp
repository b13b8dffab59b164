#include "cli/kernelbench_options.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/console.hpp"
#include "formats/kernelbench_levels.hpp"
#include "support/errors.hpp"
#include "support/kernelbench_sample.hpp"
#include "support/text.hpp"

namespace kjudge {

LevelProblems find_levels(const Options& options, const std::vector<RankedResult>& results) {
  std::map<uint64_t, fs::path> judged_from;  // by level
  std::vector<std::string> others;
  for (const RankedResult& result : results) {
    const std::optional<SampleNumber> number = sample_number(result.submission);
    if (!number || !number->sample) {
      others.push_back(printable(result.submission));
    } else if (!result.reference_folder.empty()) {
      judged_from.emplace(number->level, result.reference_folder);
    }
  }
  if (judged_from.empty()) {
    throw UsageError(
        "no result is for a KernelBench sample, level_L_problem_P_sample_N_kernel.py; `kjudge "
        "batch RUNS --problems DIR --out DIR` judges those");
  }
  if (!others.empty())
    notify("left out, since they are no KernelBench samples: " + first_few(others));

  const std::string& given = options.batch.problems;
  LevelProblems levels;
  for (const auto& [level, folder] : judged_from) {
    for (const auto& [number, file] :
         level_problems(given.empty() ? folder : fs::path(given), level))
      levels[level][number] = file.filename();
    if (levels.contains(level)) continue;
    if (!given.empty())
      throw UsageError(fmt::format("--problems {} has no level{}/*_*.py", printable(given), level));
    throw UsageError(fmt::format(
        "fast_p is a share of all level {}'s problems, and they are no longer in {}; give "
        "--problems DIR, with the folder that holds level{}",
        level, printable(folder.native()), level));
  }
  return levels;
}

}  // namespace kjudge
