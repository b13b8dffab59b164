// The order of several submissions on one task.
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "record/mean_speedup.hpp"
#include "record/statistics.hpp"

namespace kjudge {

struct Rank {
  int rank = 0;  ///< from 1, shared by ties
  bool tied = false;
};

/// "2", "2=" for a tie, or "-".
std::string rank_text(const std::optional<Rank>& place);

/// Ranks `count` things that are in order. Each is held against the first of the group before it.
std::vector<Rank> rank_in_order(size_t count,
                                const std::function<bool(size_t leader, size_t next)>& ties);

/// Separate workers can differ by this share, for reasons that the intervals do not see.
inline constexpr double kLeastWin = 0.01;

/// Whether the intervals overlap, or the speedups differ by less than the share `tie_threshold`.
bool within_noise(const Ratio& faster, const Ratio& slower, double tie_threshold);

/// The speedup of a Result, a RankedResult or a Standing, or 0 if it has none.
Ratio speedup_of(const auto& one) {
  const double value = one.speedup.value_or(0);
  return {value, one.speedup_ci.value_or(Interval{value, value})};
}

struct Placing {
  const Result* result;
  std::optional<Rank> place;  ///< if the result has a speedup
};

/// Which speedup ranks: that of the device's time, or of the time from a call to its completion.
enum class RankBy { kDevice, kWall };

/// The value of --rank-by, which may be empty. Throws UsageError.
RankBy parse_rank_by(std::string_view name);

/// Whether two timings on the cpu device differ by no more than `compare` allows between runs. Each
/// has a worker and a baseline's time of its own, which drift far beyond their intervals.
bool within_host_drift(const Timing& one, const Timing& other);

/// Fastest first, with ties within noise, and on the cpu device within drift.
std::vector<Placing> rank_results(std::span<const Result> results, bool on_gpu,
                                  RankBy by = RankBy::kDevice);

/// Splits a record's results into runs of neighbours that were judged alike, and so may be ranked.
std::vector<std::span<const Result>> rankable_groups(std::span<const Result> results);

}  // namespace kjudge
