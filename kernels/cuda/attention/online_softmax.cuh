// A softmax over keys that arrive a tile at a time, for a warp's 16 queries.
//
// A softmax is the same whatever is subtracted from a row's scores. The subtraction only has to
// keep the weights in range, so each row subtracts the largest of its scores up to some earlier
// tile:
//   try_to_weigh  keeps that reference, and only checks afterwards that no weight grew too large.
//                 It nearly always succeeds, and takes about 60% of the instructions.
//   weigh         raises the reference to the tile's largest score. All that was summed before is
//                 then too large by one factor for each row, and is scaled down by that.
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
      top = fmaxf(top * kScale, reference_.at[half]);
      factors.at[half] = fast_exp2(reference_.at[half] - top);
      reference_.at[half] = top;
      total_.at[half] *= factors.at[half];
    }
#pragma unroll
    for (int i = 0; i < scores.kSize; ++i) {
      scores.at[i] = weight(scores.at[i], scores.half(i));
      total_.at[scores.half(i)] += scores.at[i];
    }
    return factors;
  }

  /// Turns a tile of q . k, other than the first, into rounded weights. If it returns false they
  /// are of no use, and `weigh` must take the tile. The whole warp gets the same answer.
  template <class T, int Keys>
  __device__ bool try_to_weigh(const Fragment<Keys>& scores, Operand (&weights)[Keys / kMmaDepth]) {
    PerRow added;
#pragma unroll
    for (int step = 0; step < Keys / kMmaDepth; ++step) {
      Fragment<kMmaDepth> part;
#pragma unroll
      for (int i = 0; i < part.kSize; ++i) {
        const int half = part.half(i);
        part.at[i] = weight(scores.at[step * part.kSize + i], half);
        const bool first = step == 0 && i == 2 * half;
        added.at[half] = first ? part.at[i] : added.at[half] + part.at[i];
      }
      weights[step] = to_operand<T>(part, 0);
    }
    if (__any_sync(kAllLanes, fmaxf(added.at[0], added.at[1]) > kMostAdded)) return false;
    total_.at[0] += added.at[0], total_.at[1] += added.at[1];
    return true;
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
      log_totals.at[half] = reference_.at[half] + __log2f(total);
    }
    scale_rows(sums, inverses);
    return log_totals;
  }

 private:
  static_assert(Width == 64 || Width == 128);
  /// log2(e) / sqrt(D), since the hardware's exponential has base 2.
  static constexpr float kScale = 1.44269504F * (Width == 64 ? 0.125F : 0.0883883476F);
  /// The most that a lane's weights of one tile may add to a row. It keeps each of them well within
  /// float16's range.
  static constexpr float kMostAdded = 4096;

  __device__ float weight(float score, int half) const {
    return fast_exp2(fmaf(score, kScale, -reference_.at[half]));
  }

  PerRow reference_{{-INFINITY, -INFINITY}};  ///< times kScale
  PerRow total_{};                            ///< over this lane's columns only, until the end
};

}  // namespace kjudge::kernels::attention
