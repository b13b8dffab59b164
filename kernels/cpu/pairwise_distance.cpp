// y = the p-norm of each row of x1 - x2 + eps: 8 bytes read per element.
//
// Short rows go to threads in batches. Long rows are cut into pieces, which are summed in float32
// vectors and then combined in float64 in a fixed order.
#include <kjudge_dtypes.h>

#include <cmath>

#include "cpu/simd.hpp"

namespace kjudge::kernels {
namespace {

template <class T>
struct Problem {
  const T* x1;
  const T* x2;
  float p;
  float eps;

  float size(int64_t i) const { return std::abs(x1[i] - x2[i] + eps); }

  float finish(double total) const {
    if (p == 1 || std::isinf(p)) return static_cast<float>(total);
    return static_cast<float>(p == 2 ? std::sqrt(total) : std::pow(total, 1.0 / p));
  }
};

/// The sum of the terms in [begin, end), or for p = inf the largest.
template <class T>
inline __attribute__((always_inline)) float reduce(const Problem<T>& problem, int64_t begin,
                                                   int64_t end) {
  float total = 0;
  if (problem.p == 2) {  // NOLINT(bugprone-branch-clone): it does not look inside OpenMP loops
#pragma omp simd reduction(+ : total)
    for (int64_t i = begin; i < end; ++i) total += problem.size(i) * problem.size(i);
  } else if (problem.p == 1) {
#pragma omp simd reduction(+ : total)
    for (int64_t i = begin; i < end; ++i) total += problem.size(i);
  } else if (std::isinf(problem.p)) {
    int32_t bits = 0;  // sizes order as their bits do, with NaN above them all
#pragma omp simd reduction(max : bits)
    for (int64_t i = begin; i < end; ++i) {
      const auto size = std::bit_cast<int32_t>(problem.size(i));
      bits = size > bits ? size : bits;
    }
    total = std::bit_cast<float>(bits);
  } else {
    for (int64_t i = begin; i < end; ++i) total += std::pow(problem.size(i), problem.p);
  }
  return total;
}

template <class T>
KJ_VECTORISED void short_rows(Problem<T> problem, T* y, int64_t begin, int64_t end, int64_t width) {
  for (int64_t row = begin; row < end; ++row) {
    y[row] = problem.finish(reduce(problem, row * width, (row + 1) * width));
  }
}

template <class T>
KJ_VECTORISED float piece_of_row(Problem<T> problem, int64_t begin, int64_t end) {
  return reduce(problem, begin, end);
}

template <class T>
kj_status solve(const kj_call* call) {
  const Problem<T> problem{kj::input<T>(call, 0), kj::input<T>(call, 1),
                           static_cast<float>(call->params[0]),
                           static_cast<float>(call->params[1])};
  T* y = kj::output<T>(call);
  const int64_t rows = call->inputs[0].shape[0];
  const int64_t width = call->inputs[0].shape[1];
  if (width <= kPiece) {
    in_pieces(rows, kPiece / std::max<int64_t>(width, 1), 2 * rows * width,
              [&](int64_t begin, int64_t end) { short_rows(problem, y, begin, end, width); });
    return KJ_OK;
  }
  const int64_t pieces = divide_up(width, kPiece);
  auto* totals = static_cast<float*>(call->workspace);
  in_pieces(rows * pieces, 1, 2 * rows * width, [&](int64_t piece, int64_t /*end*/) {
    const int64_t row_start = piece / pieces * width;
    const int64_t begin = row_start + piece % pieces * kPiece;
    totals[piece] = piece_of_row(problem, begin, std::min(begin + kPiece, row_start + width));
  });
  for (int64_t row = 0; row < rows; ++row) {
    double total = 0;
    for (int64_t piece = row * pieces; piece < (row + 1) * pieces; ++piece) {
      if (!std::isinf(problem.p)) {
        total += totals[piece];
      } else if (totals[piece] > total || std::isnan(totals[piece])) {
        total = totals[piece];
      }
    }
    y[row] = problem.finish(total);
  }
  return KJ_OK;
}

}  // namespace
}  // namespace kjudge::kernels

size_t kj_workspace_bytes(const kj_call* call) {
  const int64_t* shape = call->inputs[0].shape;
  const int64_t pieces = kjudge::divide_up(shape[1], kjudge::kernels::kPiece);
  return pieces > 1 ? static_cast<size_t>(shape[0] * pieces) * sizeof(float) : 0;
}

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call,
                        [&](auto type) { return kjudge::kernels::solve<decltype(type)>(call); });
}
