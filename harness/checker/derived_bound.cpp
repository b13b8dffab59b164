#include "checker/derived_bound.hpp"

#include <algorithm>
#include <numeric>

namespace kjudge {

Scale scale_of(std::vector<double> values) {
  constexpr double kLeastMask = 5e3;
  constexpr double kGapBelowMask = 100;
  for (double& value : values) value = std::abs(value);
  std::erase_if(values, [](double size) { return !(size > 0 && size <= DBL_MAX); });
  if (values.empty()) return {};
  std::ranges::sort(values);
  // The very smallest may lie far apart by chance.
  auto end = std::adjacent_find(
      values.begin() + std::min(8 + std::ssize(values) / 100, std::ssize(values)), values.end(),
      [](double a, double b) { return b >= kLeastMask && b > a * kGapBelowMask; });
  if (end != values.end()) ++end;
  const int64_t count = end - values.begin();
  return {std::reduce(values.begin(), end) / static_cast<double>(count), count};
}

int64_t longest_sum(const std::vector<TensorSpec>& inputs, const TensorSpec& output) {
  int64_t terms = 1;
  for (const TensorSpec& input : inputs) {
    const int64_t samples = input.shape.empty() ? 1 : input.shape.front();
    terms = std::max(terms,
                     input.elements() / std::max<int64_t>(std::min(samples, output.elements()), 1));
  }
  return terms;
}

double least_share(kj_dtype dtype, int64_t terms) {
  // A plain loop's error grows as the root of its length. The cap keeps float16's rounding, which
  // is 8,192 of float32's, outside the bound.
  const double rounds = std::min(64 + 8 * std::sqrt(static_cast<double>(terms)), 2048.0);
  if (dtype == KJ_FLOAT32) return rounds * 0x1p-24;
  if (dtype == kFloat64) return rounds * 0x1p-53;
  // These are summed in float32, and rounded a few times on the way.
  if (dtype == KJ_FLOAT16) return 4 * 0x1p-11;
  return dtype == KJ_BFLOAT16 ? 4 * 0x1p-8 : 0;
}

double bound_share(kj_dtype dtype, int64_t terms, const OwnError& own) {
  /// Room for another order of operations than the library's.
  constexpr double kHeadroom = 8;
  /// A few elements at which rounding tipped a comparison must not loosen the bound for all.
  constexpr double kMostTimesMean = 250;
  const double least = least_share(dtype, terms);
  if (least == 0) return 0;
  return std::max(least, kHeadroom * std::min(own.largest_share, kMostTimesMean * own.mean_share));
}

}  // namespace kjudge
