// Runs cases under compute-sanitizer.
#pragma once

#include <span>

#include "judge/worker_process.hpp"

namespace kjudge {

inline constexpr std::array<std::string_view, 2> kSanitizerTools{"memcheck", "racecheck"};

struct Finding {
  size_t job;  ///< its position among the jobs
  Verdict verdict;
  std::string message;
};

/// The sanitizer's first report in what a worker printed, without its host backtrace, or "".
std::string first_report(std::string_view printed);

/// Stops at the first finding. `starting` is told of each job. Throws Interrupted or MachineError.
std::optional<Finding> sanitize(const fs::path& sanitizer, std::string_view tool, WorkerSetup setup,
                                const fs::path& module, std::span<const CaseJob> jobs,
                                const std::function<void(const CaseJob&)>& starting);

}  // namespace kjudge
