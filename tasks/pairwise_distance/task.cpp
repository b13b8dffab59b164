#include "problem/task.hpp"

namespace kjudge {
namespace {

Geometry geometry(const Shape& shape, const Params& /*params*/, kj_dtype dtype) {
  return {{{{"x1", shape, dtype}, {"x2", shape, dtype}}, {{"y", {shape[0]}, dtype}}},
          {shape[1], 1}};
}

bool valid_p(double p) { return p >= 1 && (std::isinf(p) || fits_float32(p)); }

}  // namespace

Task pairwise_distance_task() {
  return {
      .name = "pairwise_distance",
      .formula = "y = the p-norm of each row of x1 - x2 + eps",
      .tensors = "x1 and x2 are [B, D], y is [B]",
      .axes = "[B, D]",
      .min_rank = 2,
      .max_rank = 2,
      .parameters = {{"p", 2, "at least 1, or \"inf\"", valid_p},
                     {"eps", 1e-6, "a finite number in float32's range", fits_float32}},
      .dtypes = {KJ_FLOAT32, KJ_FLOAT16, KJ_BFLOAT16},
      .outside_contract = {Distribution::kMasked, Distribution::kNonFinite, Distribution::kBits},
      .geometry = geometry,
  };
}

}  // namespace kjudge
