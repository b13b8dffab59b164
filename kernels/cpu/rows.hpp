// Work on whole rows, spread over threads.
#pragma once

#include "cpu/simd.hpp"

namespace kjudge::kernels {

/// Calls body(begin, end) for batches of rows that make up about a piece, or else for single rows.
template <class Body>
void in_batches_of_rows(int64_t rows, int64_t width, Body body) {
  if (width > 0) in_pieces(rows, divide_up(kPiece, width), rows * width, body);
}

/// The sum of term(i) over a row. It is kept in float32 vectors for a short stretch at a time, and
/// the stretches are added in float64, so a long row does not drift.
template <class Term>
inline __attribute__((always_inline)) double sum_of_row(int64_t width, Term term) {
  constexpr int64_t kStretch = 256;
  double total = 0;
  for (int64_t begin = 0; begin < width; begin += kStretch) {
    const int64_t end = std::min(width, begin + kStretch);
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = begin; i < end; ++i) sum += term(i);
    total += sum;
  }
  return total;
}

}  // namespace kjudge::kernels
