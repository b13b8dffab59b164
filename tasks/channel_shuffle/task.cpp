#include "problem/task.hpp"

#include <fmt/core.h>

#include "support/errors.hpp"

namespace kjudge {
namespace {

bool valid_groups(double groups) {
  return groups >= 1 && groups <= 0x1p53 && groups == std::floor(groups);
}

Geometry geometry(const Shape& shape, const Params& params, kj_dtype dtype) {
  const auto groups = static_cast<int64_t>(params[0]);
  if (shape[1] % groups != 0) {
    throw UsageError(fmt::format("groups is {}, but must be a positive divisor of C, which is {}",
                                 groups, shape[1]));
  }
  return {{{{"x", shape, dtype}}, {{"y", shape, dtype}}}, {shape[2] * shape[3], 1}};
}

}  // namespace

Task channel_shuffle_task() {
  return {
      .name = "channel_shuffle",
      .formula = "y[n, j * groups + g] = x[n, g * (C / groups) + j], bit for bit",
      .tensors = "x and y are [N, C, H, W]",
      .axes = "[N, C, H, W]",
      .min_rank = 4,
      .max_rank = 4,
      .parameters = {{"groups", 4, "a positive divisor of C", valid_groups, /*whole=*/true}},
      .dtypes = {KJ_FLOAT32, KJ_FLOAT16, KJ_BFLOAT16},
      .outside_contract = {},
      .geometry = geometry,
  };
}

}  // namespace kjudge
