// A submission for an author to start from. All of it throws UsageError.
#pragma once

#include <string>

#include "run/events.hpp"
#include "run/selection.hpp"

namespace kjudge {

/// A correct one: the task's starter or else its baseline, below a comment that gives the contract.
std::string starter_source(const ProblemSpec& problem, const std::string& device);

/// For any problem, in "cuda", "cpp", "python" or "triton". Where there is no kernel to start from,
/// it is a skeleton. It may run the reference, and then throws MachineError too.
std::string make_starter(const ProblemPtr& problem, const std::string& language,
                         const RunOptions& options, Events& events);

}  // namespace kjudge
