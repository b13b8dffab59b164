#include "report/ranking.hpp"

#include <algorithm>

namespace kjudge {
namespace {

bool within_noise(const Result& faster, const Result& slower) {
  constexpr double kLeastWin = 1.01;
  if (*faster.speedup < *slower.speedup * kLeastWin) return true;
  return faster.speedup_ci && slower.speedup_ci &&
         faster.speedup_ci->front() <= slower.speedup_ci->back();
}

}  // namespace

std::vector<Placing> rank_results(std::span<const Result> results) {
  std::vector<Placing> placings;
  for (const Result& result : results) placings.push_back({&result, 0, false});
  std::ranges::stable_sort(placings, {}, [](const Placing& placing) {
    return std::pair(placing.result->verdict, -placing.result->speedup.value_or(0));
  });
  size_t leader = 0;
  for (size_t i = 0; i < placings.size() && placings[i].result->speedup; ++i) {
    if (i > 0 && within_noise(*placings[leader].result, *placings[i].result)) {
      placings[leader].tied = placings[i].tied = true;
    } else {
      leader = i;
    }
    placings[i].rank = static_cast<int>(leader) + 1;
  }
  return placings;
}

}  // namespace kjudge
