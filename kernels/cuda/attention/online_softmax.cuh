// A softmax over keys that arrive a tile at a time, for a warp's 16 queries.
//
// Weights are taken relative to the largest score so far. When a tile raises it, all that was
// summed before is too large by one factor for each row, and is scaled down by that.
#pragma once

#include "cuda/attention/plan.hpp"
#include "cuda/common/fast_math.cuh"
#include "cuda/common/fragment.cuh"
#include "cuda/common/warp.cuh"

namespace kjudge::kernels::attention {

__device__ inline float fast_exp2(float x) {
  float result;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
}

/// A number for each of a lane's two rows.
using PerRow = Pack<float, 2>;

template <int Columns>
__device__ void scale_rows(Fragment<Columns>& sums, PerRow factors) {
#pragma unroll
  for (int i = 0; i < sums.kSize; ++i) sums.at[i] *= factors.at[sums.half(i)];
}

/// Sets to -inf the scores of keys that lie past the end, or that a causal query may not see.
template <int Keys>
__device__ void mask(Fragment<Keys>& scores, const Shape& shape, int first_query, int first_key) {
  const int last_key = shape.length - 1;
  const auto last_seen = [&](int query) { return shape.causal ? min(query, last_key) : last_key; };
  if (first_key + Keys - 1 <= last_seen(first_query)) return;
  // Relative to the lane's first column, so that each comparison below is with a constant.
  const int origin = first_key + scores.column(0);
  const int last[2] = {last_seen(first_query + scores.row(0)) - origin,
                       last_seen(first_query + scores.row(2)) - origin};
#pragma unroll
  for (int i = 0; i < scores.kSize; ++i) {
    if (scores.column(i) - scores.column(0) > last[scores.half(i)]) scores.at[i] = -INFINITY;
  }
}

/// `Width` is D. A row comes out as NaN unless its query sees a key of the first tile.
template <int Width>
class OnlineSoftmax {
 public:
  /// Turns a tile of q . k into weights. Returns the factors for what earlier tiles have summed.
  template <int Keys>
  __device__ PerRow weigh(Fragment<Keys>& scores) {
    PerRow factors;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      // Two chains, since each maximum must wait for the one before it.
      float left = scores.at[2 * half], right = scores.at[2 * half + 1];
#pragma unroll
      for (int i = 4 + 2 * half; i < scores.kSize; i += 4)
        left = fmaxf(left, scores.at[i]), right = fmaxf(right, scores.at[i + 1]);
      float top = fmaxf(left, right);
      top = fmaxf(top, __shfl_xor_sync(kAllLanes, top, 1));
      top = fmaxf(top, __shfl_xor_sync(kAllLanes, top, 2));
      top = fmaxf(top * kScale, largest_.at[half]);
      factors.at[half] = fast_exp2(largest_.at[half] - top);
      largest_.at[half] = top;
      total_.at[half] *= factors.at[half];
    }
#pragma unroll
    for (int i = 0; i < scores.kSize; ++i) {
      scores.at[i] = fast_exp2(fmaf(scores.at[i], kScale, -largest_.at[scores.half(i)]));
      total_.at[scores.half(i)] += scores.at[i];
    }
    return factors;
  }

  /// After the last tile, divides the sums by their rows' total weights. Returns the logarithms of
  /// the totals, as they would be had no score been subtracted.
  __device__ PerRow normalise(Fragment<Width>& sums) const {
    PerRow inverses, log_totals;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      float total = total_.at[half];
      total += __shfl_xor_sync(kAllLanes, total, 1);
      total += __shfl_xor_sync(kAllLanes, total, 2);
      inverses.at[half] = fast_inverse(total);
      log_totals.at[half] = largest_.at[half] + __log2f(total);
    }
    scale_rows(sums, inverses);
    return log_totals;
  }

 private:
  static_assert(Width == 64 || Width == 128);
  /// log2(e) / sqrt(D), since the hardware's exponential has base 2.
  static constexpr float kScale = 1.44269504F * (Width == 64 ? 0.125F : 0.0883883476F);

  PerRow largest_{{-INFINITY, -INFINITY}};  ///< times kScale
  PerRow total_{};                          ///< over this lane's columns only, until the end
};

}  // namespace kjudge::kernels::attention
