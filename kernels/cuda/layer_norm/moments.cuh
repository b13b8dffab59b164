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

/// A thread's columns of a run of a row: its own, and every Stride-th after that. It keeps their
/// weights and biases in registers for as many rows as it takes. L1 would not keep them, since
/// shared memory has taken most of its room.
template <int Count, int Stride>
class HeldColumns {
 public:
  template <class T>
  __device__ HeldColumns(const Rows<T>& rows, int64_t first_column, int columns, int lane)
      : lane_(lane), left_(columns - lane) {
    const T* weight = rows.weight + first_column + lane;
    const T* bias = rows.bias + first_column + lane;
#pragma unroll
    for (int k = 0; k < Count; ++k) {
      weights_[k] = has(k) ? __ldg(weight + k * Stride) : T();
      biases_[k] = has(k) ? __ldg(bias + k * Stride) : T();
    }
  }

  __device__ bool has(int k) const { return k * Stride < left_; }

  template <class T>
  __device__ float read(const T* run, int k) const {
    return has(k) ? run[lane_ + k * Stride] : T();
  }

  template <class T>
  __device__ void write(T* run, int k, Scaler scaler, float x) const {
    const T y = scaler(x, weights_[k], biases_[k]);
    if (has(k)) run[lane_ + k * Stride] = y;
  }

  /// In place, a few columns at a time, so that their reads overlap.
  template <class T>
  __device__ void normalise(T* run, Scaler scaler) const {
    constexpr int kAtOnce = 4;
#pragma unroll
    for (int first = 0; first < Count; first += kAtOnce) {
      if (!has(first)) break;
      float values[kAtOnce];
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) values[i] = read(run, first + i);
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) write(run, first + i, scaler, values[i]);
    }
  }

 private:
  int lane_;
  int left_;
  float weights_[Count];
  float biases_[Count];
};

}  // namespace kjudge::kernels::norm
