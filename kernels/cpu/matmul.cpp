// y = a * transpose(w): 2MNK operations.
//
// The inputs are widened to float32 once. Threads then take square tiles of y, whose rows of a and
// w stay in the cache, and each element is a vectorised dot product.
#include "cpu/halves.hpp"

namespace kjudge::kernels {
namespace {

constexpr int64_t kTile = 32;

struct Problem {
  const float* a;
  const float* w;
  int64_t m, n, k;
};

template <class T>
KJ_VECTORISED void multiply_tile(Problem problem, T* y, int64_t top, int64_t left) {
  const auto [a, w, m, n, k] = problem;
  for (int64_t row = top; row < std::min(top + kTile, m); ++row) {
    for (int64_t column = left; column < std::min(left + kTile, n); ++column)
      y[row * n + column] = dot(a + row * k, w + column * k, k);
  }
}

template <class T>
kj_status solve(const kj_call* call) {
  const int64_t m = call->inputs[0].shape[0];
  const int64_t n = call->inputs[1].shape[0];
  const int64_t k = call->inputs[0].shape[1];
  const float* a = widen_inputs<T>(call);
  const Problem problem{a, a + m * k, m, n, k};
  const int64_t across = divide_up(n, kTile);
  in_pieces(divide_up(m, kTile) * across, 1, m * n * k, [&](int64_t tile, int64_t /*end*/) {
    multiply_tile(problem, kj::output<T>(call), tile / across * kTile, tile % across * kTile);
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
