// How robust_scale_gate shares its tensor among blocks.
#pragma once

#include "cuda/plan.hpp"

namespace kjudge::kernels {

/// Sizes are in packs of four floats.
struct GatePlan {
  static constexpr int kThreads = 1024;

  int blocks;  ///< at most one per multiprocessor, so that all are resident at the barriers
  int64_t packs_per_block;
  int cached_packs;  ///< the first of a block's packs, which stay in shared memory
};

/// `cache_bytes` is the shared memory that a block has to spare.
constexpr GatePlan plan_gate(int64_t elements, int processors, int64_t cache_bytes) {
  const int64_t packs = elements / 4;
  const int64_t blocks = std::clamp<int64_t>(divide_up(packs, GatePlan::kThreads), 1, processors);
  const int64_t per_block = divide_up(divide_up(packs, blocks), kWarp) * kWarp;
  const int64_t room = cache_bytes / 16 / kWarp * kWarp;
  return {static_cast<int>(blocks), per_block, static_cast<int>(std::min(per_block, room))};
}

}  // namespace kjudge::kernels
