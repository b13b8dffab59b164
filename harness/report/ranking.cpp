#include "report/ranking.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "report/compare/time_ratio.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

TimeRatio ratio_on_host(const Timing& one, const Timing& other) {
  return ratio_between_runs(one, other, {.share = usual_drift("cpu", true), .for_spread = true});
}

bool may_be_equal(const TimeRatio& ratio) {
  constexpr double kAlpha = 0.05;  // that of the speedups' own intervals
  const Interval logarithm = ratio.interval(kAlpha);
  return logarithm[0] <= 0 && logarithm[1] >= 0;
}

bool mean_within_host_drift(const Result& one, const Result& other) {
  std::vector<TimeRatio> ratios;
  for (const CaseResult& ours : one.cases) {
    const auto theirs = std::ranges::find(other.cases, ours.id, &CaseResult::id);
    if (ours.timing && theirs != other.cases.end() && theirs->timing)
      ratios.push_back(ratio_on_host(*ours.timing, *theirs->timing));
  }
  const std::optional<TimeRatio> mean = mean_ratio(ratios);
  return mean && may_be_equal(*mean);
}

}  // namespace

std::string rank_text(const std::optional<Rank>& place) {
  return place ? fmt::format("{}{}", place->rank, place->tied ? "=" : "") : "-";
}

std::vector<Rank> rank_in_order(size_t count,
                                const std::function<bool(size_t leader, size_t next)>& ties) {
  std::vector<Rank> ranks(count);
  size_t leader = 0;
  for (size_t i = 0; i < count; ++i) {
    if (i > 0 && ties(leader, i)) {
      ranks[leader].tied = ranks[i].tied = true;
    } else {
      leader = i;
    }
    ranks[i].rank = static_cast<int>(leader) + 1;
  }
  return ranks;
}

bool within_noise(const Ratio& faster, const Ratio& slower, double tie_threshold) {
  return faster.value < slower.value * (1 + tie_threshold) ||
         faster.interval[0] <= slower.interval[1];
}

bool within_host_drift(const Timing& one, const Timing& other) {
  return may_be_equal(ratio_on_host(one, other));
}

RankBy parse_rank_by(std::string_view name) {
  if (name.empty()) return RankBy::kDevice;
  return static_cast<RankBy>(find_name("time to rank by", name, {"device", "wall"}));
}

std::vector<std::span<const Result>> rankable_groups(std::span<const Result> results) {
  const auto terms = [](const Result& one) {
    return std::tuple(one.task, one.config, one.suite, one.baseline, one.backward == true,
                      one.platform && one.platform->decides);
  };
  std::vector<std::span<const Result>> groups;
  size_t first = 0;
  for (size_t next = 1; next <= results.size(); ++next) {
    if (next < results.size() && terms(results[next]) == terms(results[first])) continue;
    groups.push_back(results.subspan(first, next - first));
    first = next;
  }
  return groups;
}

std::vector<Placing> rank_results(std::span<const Result> results, bool on_gpu, RankBy by) {
  const auto ranked = [&](const Placing& placing) {
    return by == RankBy::kWall ? wall_speedup_of(*placing.result) : speedup_of(*placing.result);
  };
  std::vector<Placing> placings;
  for (const Result& result : results) placings.push_back({&result, {}});
  std::ranges::stable_sort(placings, {}, [&](const Placing& placing) {
    return std::pair(placing.result->verdict, -ranked(placing).value);
  });
  std::vector<Ratio> speedups;
  for (const Placing& placing : placings) {
    if (ranked(placing).value == 0) break;
    speedups.push_back(ranked(placing));
  }
  const std::vector<Rank> ranks = rank_in_order(speedups.size(), [&](size_t leader, size_t next) {
    return within_noise(speedups[leader], speedups[next], kLeastWin) ||
           (!on_gpu && mean_within_host_drift(*placings[leader].result, *placings[next].result));
  });
  for (size_t i = 0; i < ranks.size(); ++i) placings[i].place = ranks[i];
  return placings;
}

}  // namespace kjudge
