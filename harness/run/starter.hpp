// A correct submission for an author to start from.
#pragma once

#include <string>

#include "problem/problem_spec.hpp"

namespace kjudge {

/// The task's starter or else its baseline, below a comment that gives the contract. Throws
/// UsageError.
std::string starter_source(const ProblemSpec& problem, const std::string& device);

}  // namespace kjudge
