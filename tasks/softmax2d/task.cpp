#include "problem/task.hpp"

namespace kjudge {
namespace {

Geometry geometry(const Shape& shape, const Params& /*params*/, kj_dtype dtype) {
  return {{{{"x", shape, dtype}}, {{"y", shape, dtype}}}, {shape[1], shape[2] * shape[3]}};
}

}  // namespace

Task softmax2d_task() {
  return {
      .name = "softmax2d",
      .formula = "y = softmax of x over C",
      .tensors = "x and y are [N, C, H, W]",
      .axes = "[N, C, H, W]",
      .min_rank = 4,
      .max_rank = 4,
      .parameters = {},
      .dtypes = {KJ_FLOAT32, KJ_FLOAT16, KJ_BFLOAT16},
      .outside_contract = {Distribution::kBits},
      .geometry = geometry,
  };
}

}  // namespace kjudge
