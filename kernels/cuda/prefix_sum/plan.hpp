// How prefix_sum cuts the flat tensor into tiles, and where tiles post their totals.
#pragma once

#include "cuda/common/plan.hpp"

namespace kjudge::kernels {

struct ScanPlan {
  static constexpr int kThreads = 256;
  /// A thread's neighbouring vectors. An odd number keeps a warp's lanes in different banks.
  static constexpr int kVectors = 7;
  static constexpr int kTileBytes = kThreads * kVectors * kVectorBytes;
  /// Level 0 has a total per tile, and each further level one per 32 of the level below.
  static constexpr int kLevelBits = 5;
  static constexpr int kLevels = 5;

  int tile = 0;  ///< elements
  int64_t tiles = 0;
  /// Where each level's totals begin, and where the last ends. All 0 if no row crosses tiles.
  int level_start[kLevels + 1] = {};

  KJ_PORTABLE constexpr int totals() const { return level_start[kLevels]; }
};

constexpr ScanPlan plan_scan(int64_t rows, int64_t length, int element_bytes) {
  const int room = ScanPlan::kTileBytes / element_bytes;
  // Tiles of whole rows need nothing from each other. They may begin anywhere in a line.
  const int64_t whole_rows = (room - kLineBytes / element_bytes) / length;
  ScanPlan plan{.tile = whole_rows > 0 ? static_cast<int>(whole_rows * length) : room};
  plan.tiles = divide_up(rows * length, plan.tile);
  if (whole_rows > 0 || plan.tiles == 1) return plan;
  for (int level = 0; level < ScanPlan::kLevels; ++level) {
    const int64_t count = round_up((plan.tiles >> (level * ScanPlan::kLevelBits)) + 1, kWarp);
    plan.level_start[level + 1] = plan.level_start[level] + static_cast<int>(count);
  }
  return plan;
}

}  // namespace kjudge::kernels
