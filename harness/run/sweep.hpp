// --sweep: one submission for each combination of a file's macros.
#pragma once

#include <string>
#include <vector>

#include "submission/submission.hpp"

namespace kjudge {

inline constexpr size_t kMaxSweepCombinations = 64;

/// Each native file that uses any of the macros gives way to its combinations of those, named like
/// "mine.cu[TILE=32,UNROLL=4]". Throws UsageError, also if a value could not reach the code.
std::vector<SubmissionSpec> swept(std::vector<SubmissionSpec> submissions,
                                  const std::vector<std::string>& sweep,
                                  const std::vector<std::string>& compiler_flags);

}  // namespace kjudge
