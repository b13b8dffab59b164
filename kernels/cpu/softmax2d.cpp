// y = exp(x - max) / sum(exp(x - max)) down each column of C channels: 8 bytes per element.
//
// x and y are [N, C, H, W]. Vectors run along the plane, over a tile of columns that stays in cache
// for its three passes. With a plane of one element they run along the channels.
#include <kjudge_dtypes.h>

#include <array>
#include <cmath>

#include "cpu/simd.hpp"

namespace kjudge::kernels {
namespace {

constexpr int64_t kTileColumns = 256;

/// In the form that vectorises.
inline float larger(float a, float b) { return a > b ? a : b; }

template <class T>
KJ_VECTORISED void softmax_tile(const T* x, T* y, int64_t channels, int64_t plane, size_t columns) {
  std::array<float, kTileColumns> largest;
  std::array<double, kTileColumns> sum;
  std::fill_n(largest.begin(), columns, -INFINITY);
  std::fill_n(sum.begin(), columns, 0);
  const auto size = static_cast<size_t>(channels * plane);
  const auto step = static_cast<size_t>(plane);
  for (size_t row = 0; row < size; row += step) {
#pragma omp simd
    for (size_t i = 0; i < columns; ++i) largest[i] = larger(x[row + i], largest[i]);
  }
  for (size_t row = 0; row < size; row += step) {
#pragma omp simd
    for (size_t i = 0; i < columns; ++i) {
      const float weight = exp_nonpositive(x[row + i] - largest[i]);
      y[row + i] = weight;
      sum[i] += weight;
    }
  }
  std::array<float, kTileColumns> scale;
  for (size_t i = 0; i < columns; ++i) scale[i] = static_cast<float>(1 / sum[i]);
  for (size_t row = 0; row < size; row += step) {
#pragma omp simd
    for (size_t i = 0; i < columns; ++i) y[row + i] = y[row + i] * scale[i];
  }
}

template <class T>
KJ_VECTORISED void softmax_contiguous(const T* x, T* y, int64_t channels) {
  float largest = -INFINITY;
#pragma omp simd reduction(max : largest)
  for (int64_t c = 0; c < channels; ++c) largest = larger(x[c], largest);
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int64_t c = 0; c < channels; ++c) {
    const float weight = exp_nonpositive(x[c] - largest);
    y[c] = weight;
    sum += weight;
  }
  const auto scale = static_cast<float>(1 / sum);
#pragma omp simd
  for (int64_t c = 0; c < channels; ++c) y[c] = y[c] * scale;
}

template <class T>
kj_status solve(const kj_call* call) {
  const int64_t count = kj_elements(call->inputs);
  if (count == 0) return KJ_OK;
  const int64_t* shape = call->inputs[0].shape;
  const int64_t channels = shape[1];
  const int64_t plane = shape[2] * shape[3];
  const int64_t tiles = divide_up(plane, kTileColumns);
  in_pieces(shape[0] * tiles, 1, count, [&](int64_t tile, int64_t /*end*/) {
    const int64_t column = tile % tiles * kTileColumns;
    const int64_t top = tile / tiles * channels * plane + column;
    const T* x = kj::input<T>(call) + top;
    T* y = kj::output<T>(call) + top;
    if (plane == 1) {
      softmax_contiguous(x, y, channels);
    } else {
      softmax_tile(x, y, channels, plane,
                   static_cast<size_t>(std::min(kTileColumns, plane - column)));
    }
  });
  return KJ_OK;
}

}  // namespace
}  // namespace kjudge::kernels

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call,
                        [&](auto type) { return kjudge::kernels::solve<decltype(type)>(call); });
}
