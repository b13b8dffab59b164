// The arithmetic of layer_norm, which all its strategies share.
#pragma once

#include "cuda/common/group.cuh"

namespace kjudge::kernels::norm {

template <class T>
struct Rows {
  const T* x;
  const T* weight;
  const T* bias;
  T* y;
  int64_t count;
  int64_t length;
  float inverse_length;
  float eps;
};

/// Of a row, or of a part of one.
struct alignas(8) Moments {
  float mean;
  float squares;  ///< the sum of squared distances from that mean
};

/// The moments of the values that a group of threads holds on chip. for_each_value(visit) calls
/// visit for each of this thread's. The squares are taken in a second pass, about the mean: the
/// mean of x^2 less the squared mean would cancel when the mean is large.
template <class ForEachValue>
__device__ Moments measure(int threads, float inverse_count, ForEachValue for_each_value) {
  float sum = 0;
  for_each_value([&](float value) { sum += value; });
  const float mean = group_sum<0>(sum, threads) * inverse_count;
  float squares = 0;
  for_each_value([&](float value) { squares += (value - mean) * (value - mean); });
  return {mean, group_sum<1>(squares, threads)};
}

/// Takes an element of a row to its output.
struct Scaler {
  float mean;
  float inverse_deviation;

  template <class T>
  __device__ Scaler(const Rows<T>& rows, Moments moments)
      : mean(moments.mean),
        inverse_deviation(rsqrtf(moments.squares * rows.inverse_length + rows.eps)) {}

  __device__ float operator()(float x, float weight, float bias) const {
    return (x - mean) * inverse_deviation * weight + bias;
  }
};

}  // namespace kjudge::kernels::norm
