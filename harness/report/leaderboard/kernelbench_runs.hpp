// Results as KernelBench counts them: by run, level, problem and sample.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "report/leaderboard/ranked_result.hpp"

namespace kjudge {

/// For each level, its problems' file names by their numbers.
using LevelProblems = std::map<uint64_t, std::map<uint64_t, std::string>>;

struct RunSample {
  const RankedResult* result = nullptr;
  bool compiled = false;
  bool correct = false;
  /// Geometric means over the timed cases. Both are 0 if it has no time.
  double time_ms = 0;
  double baseline_ms = 0;
};

/// One run's samples for one level, judged on one set of terms.
struct KernelBenchRun {
  std::string name;  ///< the author's
  uint64_t level = 0;
  Terms terms;
  std::string dtype;  ///< that of most of its timed cases
  /// By problem, and then by sample. It has only the problems that have a sample.
  std::map<uint64_t, std::map<uint64_t, RunSample>> samples;
  int64_t strays = 0;  ///< samples for problems that the level lacks, which count for nothing
};

struct SampleRules {
  bool by_wall = false;
  bool require_own_kernel = false;  ///< a sample that only calls PyTorch is not correct
};

/// The runs among one device's results, by level and name. They point into `results`, of which
/// those that are no samples, or of a level that `levels` lacks, are passed over. Throws UsageError
/// if a run has two results for one sample.
std::vector<KernelBenchRun> gather_runs(const std::vector<RankedResult*>& results,
                                        const LevelProblems& levels, SampleRules rules);

/// The chance that k of a problem's samples, drawn without replacement, hold a correct one.
double pass_at_k(const std::map<uint64_t, RunSample>& samples, int64_t k);

/// The mean over the problems that have a sample. As in KernelBench, one with fewer than k adds 0.
double mean_pass_at_k(const KernelBenchRun& run, int64_t k);

/// The most samples that any of its problems has.
int64_t most_samples(const KernelBenchRun& run);

/// 1, 2, 5, 10, 20, 50 and so on below `most`, and then `most`.
std::vector<int64_t> k_values_up_to(int64_t most);

}  // namespace kjudge
