// What `leaderboard --rules kernelbench` and `export --format kernelbench` share.
#pragma once

#include "cli/options.hpp"
#include "report/leaderboard/kernelbench_runs.hpp"

namespace kjudge {

/// The problems of each level that the results have samples for: from --problems, or else from the
/// folder that they were judged from. Throws UsageError if there is no sample, or no such folder.
LevelProblems find_levels(const Options& options, const std::vector<RankedResult>& results);

}  // namespace kjudge
