#include "problem/task.hpp"

#include <fmt/core.h>

#include "support/errors.hpp"

namespace kjudge {
namespace {

Geometry geometry(const Shape& shape, const Params& /*params*/, kj_dtype dtype) {
  if (shape.back() % 2 != 0) {
    throw UsageError(fmt::format("the last dimension is {}, but must be even: it is split in two",
                                 shape.back()));
  }
  Shape halved = shape;
  halved.back() /= 2;
  return {{{{"x", shape, dtype}}, {{"y", halved, dtype}}}, {halved.back(), 1}};
}

}  // namespace

Task elu_glu_task() {
  return {
      .name = "elu_glu",
      .formula = "y = elu(first half of x, alpha) * second half of x",
      .tensors = "x is [..., 2D], y is [..., D]",
      .axes = "[..., 2D]",
      .min_rank = 1,
      .max_rank = kMaxRank,
      .parameters = {{"alpha", 1, "a finite number in float32's range", fits_float32}},
      .dtypes = {KJ_FLOAT32, KJ_FLOAT16, KJ_BFLOAT16},
      // exp(a) - 1 may round to 0, so its product with an infinity has no one right value.
      .outside_contract = {Distribution::kMasked, Distribution::kNonFinite, Distribution::kBits},
      .geometry = geometry,
  };
}

}  // namespace kjudge
