// KernelBench's own figures for each level. docs/leaderboard.md gives its rules.
#pragma once

#include "report/leaderboard/kernelbench_runs.hpp"

namespace kjudge {

struct RunScore {
  std::string run;
  int64_t attempted = 0;  ///< problems that have any sample
  int64_t samples = 0;
  // Of sample 0.
  int64_t compiled = 0;
  int64_t correct = 0;
  std::optional<double> speedup;  ///< the geometric mean over the correct
  std::vector<double> fast_p;     ///< for each of the leaderboard's values of p
  std::vector<double> pass_at_k;  ///< for each of the level's values of k
};

/// The runs that were judged alike on one level.
struct LevelScores {
  uint64_t level = 0;
  std::string name;  ///< "Level 1", with any unusual terms and dtype
  int64_t problem_count = 0;
  Terms terms;
  std::string dtype;
  std::vector<int64_t> k_values;
  std::vector<RunScore> runs;      ///< the best first
  std::vector<std::string> notes;  ///< what a reader should know before quoting the figures
};

std::vector<LevelScores> score_levels(const std::vector<KernelBenchRun>& runs,
                                      const LevelProblems& levels,
                                      const std::vector<double>& p_values);

}  // namespace kjudge
