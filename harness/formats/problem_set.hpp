// A checkout of a platform's problems, and the entries that say which of them they solve.
#pragma once

#include <string>
#include <vector>

#include "formats/catalog.hpp"
#include "support/files.hpp"

namespace kjudge {

inline constexpr size_t kMaxProblemSetItems = 200'000;

struct ProblemSet {
  std::vector<ProblemSpec> problems;  ///< in order of path
  std::vector<std::string> left_out;  ///< why each other one could not be read
};

/// Every problem at or below `root` that a format knows by its files. Throws UsageError if the
/// folder cannot be read or is too large.
ProblemSet find_problem_set(const fs::path& root);

/// The platform's problem that a file names in its own words: in a solution's "definition", or in a
/// "#!POPCORN leaderboard NAME" line. Null if there is none.
ProblemPtr problem_named_in(const fs::path& file, const Catalog& catalog);

}  // namespace kjudge
