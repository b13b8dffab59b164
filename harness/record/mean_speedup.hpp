// One speedup for a result, from those of its cases.
#pragma once

#include <optional>
#include <vector>

#include "record/record.hpp"
#include "record/statistics.hpp"

namespace kjudge {

/// The geometric mean over the timed cases. Nothing if there are none.
inline std::optional<Ratio> mean_speedup(const Result& result) {
  std::vector<Ratio> speedups;
  for (const CaseResult& one : result.cases) {
    if (one.timing) speedups.push_back({one.timing->speedup, one.timing->speedup_ci});
  }
  return speedups.empty() ? std::nullopt : std::optional(geometric_mean(speedups));
}

inline void set_speedup(Result& result, const std::optional<Ratio>& speedup) {
  result.speedup = speedup ? std::optional(speedup->value) : std::nullopt;
  result.speedup_ci = speedup ? std::optional(speedup->interval) : std::nullopt;
}

}  // namespace kjudge
