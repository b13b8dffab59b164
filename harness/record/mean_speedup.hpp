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

/// The wall speedup of a Timing or a Result, or 0 if it has none.
Ratio wall_speedup_of(const auto& one) {
  const double value = one.wall_speedup.value_or(0);
  return {value, one.wall_speedup_ci.value_or(Interval{value, value})};
}

/// Nothing unless every timed case has a wall speedup, since a mean over some is another figure.
inline std::optional<Ratio> mean_wall_speedup(const Result& result) {
  std::vector<Ratio> speedups;
  for (const CaseResult& one : result.cases) {
    if (!one.timing) continue;
    if (!one.timing->wall_speedup) return std::nullopt;
    speedups.push_back(wall_speedup_of(*one.timing));
  }
  return speedups.empty() ? std::nullopt : std::optional(geometric_mean(speedups));
}

/// Also sets the wall speedup, from the cases, if the result is to have a speedup at all.
inline void set_speedup(Result& result, const std::optional<Ratio>& speedup) {
  result.speedup = speedup ? std::optional(speedup->value) : std::nullopt;
  result.speedup_ci = speedup ? std::optional(speedup->interval) : std::nullopt;
  const std::optional<Ratio> wall = speedup ? mean_wall_speedup(result) : std::nullopt;
  result.wall_speedup = wall ? std::optional(wall->value) : std::nullopt;
  result.wall_speedup_ci = wall ? std::optional(wall->interval) : std::nullopt;
}

}  // namespace kjudge
