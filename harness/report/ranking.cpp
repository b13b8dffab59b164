#include "report/ranking.hpp"

#include <fmt/core.h>

#include <algorithm>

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

std::vector<Placing> rank_results(std::span<const Result> results) {
  std::vector<Placing> placings;
  for (const Result& result : results) placings.push_back({&result, {}});
  std::ranges::stable_sort(placings, {}, [](const Placing& placing) {
    return std::pair(placing.result->verdict, -placing.result->speedup.value_or(0));
  });
  std::vector<Ratio> speedups;
  for (const Placing& placing : placings) {
    if (!placing.result->speedup) break;
    speedups.push_back(speedup_of(*placing.result));
  }
  const std::vector<Rank> ranks = rank_in_order(speedups.size(), [&](size_t leader, size_t next) {
    return within_noise(speedups[leader], speedups[next], kLeastWin);
  });
  for (size_t i = 0; i < ranks.size(); ++i) placings[i].place = ranks[i];
  return placings;
}

}  // namespace kjudge
