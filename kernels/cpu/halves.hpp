// For kernels that use each half many times, and so convert their inputs once.
#pragma once

#include <kjudge_dtypes.h>

#include "cpu/simd.hpp"

namespace kjudge::kernels {

template <class T>
KJ_VECTORISED void widen_piece(const T* from, float* to, int64_t begin, int64_t end) {
  for (int64_t i = begin; i < end; ++i) to[i] = from[i];
}

/// The workspace that holds every input as floats, one after another.
inline size_t widened_bytes(const kj_call* call) {
  int64_t count = 0;
  for (int input = 0; input < call->n_inputs; ++input) count += kj_elements(&call->inputs[input]);
  return static_cast<size_t>(count) * sizeof(float);
}

/// Fills that workspace, and returns it.
template <class T>
const float* widen_inputs(const kj_call* call) {
  auto* to = static_cast<float*>(call->workspace);
  for (int input = 0; input < call->n_inputs; ++input) {
    const int64_t count = kj_elements(&call->inputs[input]);
    in_pieces(count, kPiece, count, [&](int64_t begin, int64_t end) {
      widen_piece(kj::input<T>(call, input), to, begin, end);
    });
    to += count;
  }
  return static_cast<const float*>(call->workspace);
}

/// Inlined, so that it takes the vector width of its caller.
inline __attribute__((always_inline)) float dot(const float* a, const float* b, int64_t terms) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int64_t i = 0; i < terms; ++i) sum += a[i] * b[i];
  return sum;
}

}  // namespace kjudge::kernels
