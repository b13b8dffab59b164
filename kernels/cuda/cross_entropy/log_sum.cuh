// The log of a sum of exponentials, taken in one pass and without overflow.
#pragma once

#include <cfloat>

#include "cuda/common/fast_math.cuh"
#include "cuda/common/group.cuh"

namespace kjudge::kernels::loss {

/// Stands for largest + log(sum).
struct alignas(8) LogSum {
  /// Never -inf, so that a logit of -inf adds exp(-inf) = 0 and not exp(-inf + inf) = NaN.
  float largest = -FLT_MAX;
  float sum = 0;

  /// Rescales the sum, so that logits up to `logit` may be added.
  __device__ void raise_to(float logit) {
    const float raised = fmaxf(largest, logit);
    sum *= fast_exp(largest - raised);
    largest = raised;
  }

  __device__ void add(float logit) { sum += fast_exp(logit - largest); }

  __device__ void add(LogSum other) {
    raise_to(other.largest);
    sum += other.sum * fast_exp(other.largest - largest);
  }

  /// Joins the sums of a group of threads, all of which get the result.
  __device__ void join(int threads) {
    raise_to(group_max(largest, threads));
    sum = group_sum(sum, threads);
  }

  /// The two large terms cancel first, so that a common shift of the logits costs no accuracy.
  __device__ float minus(float logit) const { return (largest - logit) + __logf(sum); }
};

}  // namespace kjudge::kernels::loss
