#include "report/ranking.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "support/text.hpp"

namespace kjudge {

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

std::vector<Placing> rank_results(std::span<const Result> results, RankBy by) {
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
    return within_noise(speedups[leader], speedups[next], kLeastWin);
  });
  for (size_t i = 0; i < ranks.size(); ++i) placings[i].place = ranks[i];
  return placings;
}

}  // namespace kjudge
