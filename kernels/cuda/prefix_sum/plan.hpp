// How prefix_sum cuts the flat tensor into tiles, and where tiles post their totals.
#pragma once

#include "cuda/common/plan.hpp"

namespace kjudge::kernels {

enum class ScanKind {
  kWholeRows,  ///< a tile is one or more rows, and needs nothing from the others
  kTree,       ///< rows cross tiles, which trade their totals
};

struct ScanPlan {
  static constexpr int kThreads = 256;  ///< where rows cross tiles
  static constexpr int kMostThreads = 1024;
  /// A thread's neighbouring vectors. An odd number keeps a warp's lanes in different banks.
  static constexpr int kVectors = 7;
  static constexpr int kStripBytes = kVectors * kVectorBytes;
  /// How far ahead of a tile in the tree L2 is filled: the best on an H200.
  static constexpr int kPrefetchBytes = 4 << 20;
  /// Level 0 of the tree has a total per tile, and each further level one per 32 of the level
  /// below.
  static constexpr int kLevelBits = 5;
  static constexpr int kLevels = 5;

  ScanKind kind = ScanKind::kWholeRows;
  int threads = kThreads;
  int tile = 0;  ///< elements
  int64_t tiles = 0;
  int totals = 0;                 ///< words of workspace
  int level_start[kLevels] = {};  ///< where each level's totals begin

  KJ_PORTABLE constexpr int room_bytes() const { return threads * kStripBytes; }
};

inline ScanPlan plan_scan(int64_t rows, int64_t length, int element_bytes, const Chip& chip) {
  /// One block must be loading while another scans.
  constexpr int kLeastBlocksPerProcessor = 2;
  /// Small tiles of whole rows are a little faster on an H200.
  constexpr int kLeastThreads = 128;

  ScanPlan plan;
  // Whole rows may begin anywhere in a line.
  const int64_t row_bytes = length * element_bytes;
  const int64_t threads = std::max<int64_t>(
      round_up(divide_up(row_bytes + kLineBytes, ScanPlan::kStripBytes), kWarp), kLeastThreads);
  if (threads <= ScanPlan::kMostThreads &&
      threads * ScanPlan::kStripBytes * kLeastBlocksPerProcessor <= chip.shared_bytes) {
    plan.threads = static_cast<int>(threads);
    plan.tile = static_cast<int>((plan.room_bytes() - kLineBytes) / row_bytes * length);
    plan.tiles = divide_up(rows * length, plan.tile);
    return plan;
  }

  plan.tile = plan.room_bytes() / element_bytes;
  plan.tiles = divide_up(rows * length, plan.tile);
  plan.kind = ScanKind::kTree;
  for (int level = 0; level < ScanPlan::kLevels; ++level) {
    plan.level_start[level] = plan.totals;
    plan.totals +=
        static_cast<int>(round_up((plan.tiles >> (level * ScanPlan::kLevelBits)) + 1, kWarp));
  }
  return plan;
}

}  // namespace kjudge::kernels
