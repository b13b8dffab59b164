// y = softmax(q * transpose(k) / sqrt(D)) * v in each head: 4 S^2 D operations, or half if causal.
//
// The inputs are widened to float32 once, and threads then take queries. A query goes through its
// keys a tile at a time, and scales its sums down whenever a tile raises the largest score.
#include <cmath>

#include "cpu/halves.hpp"

namespace kjudge::kernels {
namespace {

constexpr int64_t kTileKeys = 64;
constexpr int64_t kMostWidth = 128;

/// One query, and the keys and values that it sees.
struct Problem {
  const float* q;
  const float* k;
  const float* v;
  int64_t keys;
  int64_t width;
};

template <class T>
KJ_VECTORISED void attend(Problem problem, T* y) {
  const int64_t width = problem.width;
  const float scale = 1 / std::sqrt(static_cast<float>(width));
  float sums[kMostWidth] = {};
  float largest = -INFINITY;
  float total = 0;
  for (int64_t first = 0; first < problem.keys; first += kTileKeys) {
    const int64_t count = std::min(kTileKeys, problem.keys - first);
    const float earlier = largest;
    float weights[kTileKeys];
    for (int64_t key = 0; key < count; ++key) {
      weights[key] = dot(problem.q, problem.k + (first + key) * width, width) * scale;
      largest = std::max(largest, weights[key]);
    }
    for (int64_t key = 0; key < count; ++key)
      weights[key] = exp_nonpositive(weights[key] - largest);
    const float factor = exp_nonpositive(earlier - largest);
    total *= factor;
    for (int64_t i = 0; i < width; ++i) sums[i] *= factor;
    for (int64_t key = 0; key < count; ++key) {
      const float* value = problem.v + (first + key) * width;
      total += weights[key];
      for (int64_t i = 0; i < width; ++i) sums[i] += weights[key] * value[i];
    }
  }
  for (int64_t i = 0; i < width; ++i) y[i] = sums[i] / total;
}

template <class T>
kj_status solve(const kj_call* call) {
  const int64_t* shape = call->inputs[0].shape;
  const int64_t length = shape[2];
  const int64_t width = shape[3];
  const int64_t rows = shape[0] * shape[1] * length;
  const bool causal = call->params[0] != 0;
  const float* q = widen_inputs<T>(call);
  const float* k = q + rows * width;
  const float* v = k + rows * width;
  in_pieces(rows, 1, rows * length * width, [&](int64_t row, int64_t /*end*/) {
    const int64_t head = row / length * length * width;
    attend({q + row * width, k + head, v + head, causal ? row % length + 1 : length, width},
           kj::output<T>(call) + row * width);
  });
  return KJ_OK;
}

}  // namespace
}  // namespace kjudge::kernels

size_t kj_workspace_bytes(const kj_call* call) { return kjudge::kernels::widened_bytes(call); }

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call,
                        [&](auto type) { return kjudge::kernels::solve<decltype(type)>(call); });
}
