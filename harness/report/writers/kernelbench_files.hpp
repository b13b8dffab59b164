// A run as the JSON files that KernelBench's analysis script reads. Times are in milliseconds.
#pragma once

#include <string>
#include <string_view>

#include "report/leaderboard/kernelbench_runs.hpp"

namespace kjudge {

/// Each of these files holds this text, and none that KernelBench wrote.
inline constexpr std::string_view kExportMark = R"("judge": "kjudge")";

/// eval_results.json.
std::string format_eval_results(const KernelBenchRun& run);

/// pass_at_k_results.json.
std::string format_pass_at_k(const KernelBenchRun& run);

/// The reference's time on each of the level's `problems`, as measured beside the run's samples.
std::string format_baseline_times(const KernelBenchRun& run,
                                  const std::map<uint64_t, std::string>& problems);

}  // namespace kjudge
