// The error bound for a PyTorch reference, from its output's scale and its own rounding error.
#pragma once

#include "problem/tensor.hpp"

namespace kjudge {

/// How far a reference, in its own precision, is from itself in float64. Each element's error is
/// taken as a share of its size plus the output's scale.
struct OwnError {
  double largest_share = 0;
  double mean_share = 0;
};

struct Scale {
  double size = 0;    ///< the mean size of the values that count
  int64_t count = 0;  ///< how many those are
};

/// Zeros do not count, or a sparse output would get a bound below its rounding. Nor do the huge
/// values of a mask, which would get the rest a bound above themselves.
Scale scale_of(std::vector<double> values);

/// The most terms that a sum may have, by the shapes: a reduction's, or all of one sample's, as in
/// a normalisation.
int64_t longest_sum(const std::vector<TensorSpec>& inputs, const TensorSpec& output);

/// What any honest kernel needs, however exact the reference.
double least_share(kj_dtype dtype, int64_t terms);

/// The bound is this share of (|expected| + the output's scale).
double bound_share(kj_dtype dtype, int64_t terms, const OwnError& own);

/// Beyond this share, right and wrong cannot be told apart.
inline constexpr double kIllConditionedShare = 0.1;

}  // namespace kjudge
