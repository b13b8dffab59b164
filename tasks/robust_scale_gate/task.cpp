#include "problem/task.hpp"

namespace kjudge {
namespace {

Geometry geometry(const Shape& shape, const Params& /*params*/, kj_dtype dtype) {
  return {{{{"x", shape, dtype}}, {{"y", shape, dtype}}}, {element_count(shape), 1}};
}

}  // namespace

Task robust_scale_gate_task() {
  return {
      .name = "robust_scale_gate",
      .formula =
          "y = (x - median) / (Q3 - Q1 + eps) * sigmoid(x), with exact quartiles of all of x",
      .tensors = "x and y have any one shape",
      .axes = "[...]",
      .min_rank = 1,
      .max_rank = kMaxRank,
      .parameters = {{"eps", 1e-5, "0 or a positive number in float32's range",
                      [](double eps) { return eps >= 0 && fits_float32(eps); }}},
      .dtypes = {KJ_FLOAT32, KJ_FLOAT16, KJ_BFLOAT16},
      .outside_contract = {Distribution::kMasked, Distribution::kNonFinite, Distribution::kBits},
      .geometry = geometry,
  };
}

}  // namespace kjudge
