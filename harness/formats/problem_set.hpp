// A checkout of a platform's problems.
#pragma once

#include <string>
#include <vector>

#include "problem/problem_spec.hpp"
#include "support/files.hpp"

namespace kjudge {

inline constexpr size_t kMaxProblemSetItems = 200'000;

struct ProblemSet {
  std::vector<ProblemSpec> problems;  ///< in order of path
  std::vector<fs::path> level_files;  ///< KernelBench's, which a batch finds by their numbers
  std::vector<std::string> left_out;  ///< why each other one could not be read

  size_t size() const { return problems.size() + level_files.size(); }
};

/// Every problem at or below `root` that a format knows by its files. A link counts if it leads
/// straight to a problem. Throws UsageError if the folder cannot be read or is too large.
ProblemSet find_problem_set(const fs::path& root);

}  // namespace kjudge
