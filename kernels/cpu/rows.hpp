// Work on whole rows, spread over threads.
#pragma once

#include "cpu/simd.hpp"

namespace kjudge::kernels {

/// Calls body(begin, end) for batches of rows that make up about a piece, or else for single rows.
template <class Body>
void in_batches_of_rows(int64_t rows, int64_t width, Body body) {
  if (width > 0) in_pieces(rows, divide_up(kPiece, width), rows * width, body);
}

/// The sum of term(i) over a row, in float64. In float32, many equal small terms after a large one
/// would all round the same way.
template <class Term>
inline __attribute__((always_inline)) double sum_of_row(int64_t width, Term term) {
  double total = 0;
  for (int64_t i = 0; i < width; ++i) total += term(i);
  return total;
}

}  // namespace kjudge::kernels
