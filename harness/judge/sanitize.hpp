// Runs cases under compute-sanitizer.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "judge/supervisor.hpp"

namespace kjudge {

inline constexpr std::array<std::string_view, 2> kSanitizerTools{"memcheck", "racecheck"};

struct Finding {
  size_t job;  ///< its position among the jobs
  Verdict verdict;
  std::string message;
};

/// The words that go before a worker's, to run it under one of the tools.
std::vector<std::string> sanitizer_command(const fs::path& sanitizer, std::string_view tool);

/// The sanitizer's first report in what a worker printed, without its host backtrace, or "".
std::string first_report(std::string_view printed);

/// The supervisor's workers run under the tool. It stops at the first finding, and tells `starting`
/// of each job. Throws Interrupted or MachineError.
std::optional<Finding> sanitize(Supervisor& supervisor, std::string_view tool,
                                std::span<const CaseJob> jobs,
                                const std::function<void(const CaseJob&)>& starting);

}  // namespace kjudge
