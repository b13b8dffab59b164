// The order of several submissions on one task.
#pragma once

#include <span>
#include <vector>

#include "report/record.hpp"

namespace kjudge {

struct Placing {
  const Result* result;
  int rank;  ///< from 1, shared by ties; 0 for a result without a speedup
  bool tied;
};

/// Fastest first. A result ties with the first of its group if their intervals overlap, or if they
/// are within 1%, which separate workers can differ by for reasons that the intervals do not see.
std::vector<Placing> rank_results(std::span<const Result> results);

}  // namespace kjudge
