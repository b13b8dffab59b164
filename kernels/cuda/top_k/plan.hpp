// Which strategy top_k takes for a shape, and the tree of maxima that it builds over long rows.
#pragma once

#include "cuda/common/plan.hpp"

namespace kjudge::kernels {

enum class SelectKind {
  kByRank,   ///< a thread per element of a very short row
  kByWarp,   ///< a warp per short row, where k is at most its lanes
  kByBlock,  ///< a block per row, under a tree of maxima if the row is much longer than k
};

struct SelectPlan {
  static constexpr int kThreads = 256;
  static constexpr int kMostThreads = 1024;
  /// A node of the tree is the maximum of 32 neighbours, which one warp reads together.
  static constexpr int kFanBits = 5;
  static constexpr int kFan = 1 << kFanBits;
  /// Enough for rows of 2^32 elements.
  static constexpr int kMostLevels = 5;

  SelectKind kind = SelectKind::kByBlock;
  int threads = kThreads;
  int rows_per_block = 1;
  int levels = 0;  ///< above the row itself, which is level 0
  uint32_t size[kMostLevels + 1] = {};
  /// Level l is [rows, size[l]], from key start[l] of the workspace.
  int64_t start[kMostLevels + 2] = {};
  int sorted = 0;  ///< the entries that the final sort takes: a power of two
  int listed = 0;  ///< the candidates that fit in shared memory
};

inline SelectPlan plan_select(int64_t rows, int64_t length, int k) {
  /// Ranking costs a comparison for each pair of elements.
  constexpr int64_t kMostRanked = 40;
  /// A warp reads its row twice, so the rows in progress must fit in the caches.
  constexpr int64_t kMostForWarp = 4096;
  /// A block selects among this many in less time than another level would take.
  constexpr int64_t kFewKeys = 4096;
  /// With fewer rows the chip is not full, and more threads to a row cost nothing.
  constexpr int64_t kManyRows = 1024;
  /// A thread's share of the candidates where rows are few, and where they are many.
  constexpr int64_t kSmallShare = 8;
  constexpr int64_t kLargeShare = 32;

  SelectPlan plan;
  plan.size[0] = static_cast<uint32_t>(length);
  if (length <= kMostRanked) {
    plan.kind = SelectKind::kByRank;
    plan.rows_per_block = static_cast<int>(plan.threads / length);
    return plan;
  }
  if (k <= kWarp && length <= kMostForWarp) {
    plan.kind = SelectKind::kByWarp;
    plan.rows_per_block = plan.threads / kWarp;
    return plan;
  }
  const int64_t children = int64_t{k} * SelectPlan::kFan;
  int64_t top = length;
  while (top > std::max(children, kFewKeys)) {
    top = divide_up(top, SelectPlan::kFan);
    plan.size[++plan.levels] = static_cast<uint32_t>(top);
    plan.start[plan.levels + 1] = plan.start[plan.levels] + rows * top;
  }
  const int64_t candidates = plan.levels > 0 ? std::max(top, children) : top;
  plan.sorted = power_of_two_for(k, kWarp, SelectPlan::kMostThreads);
  const int64_t threads = rows < kManyRows
                              ? candidates / kSmallShare
                              : std::max<int64_t>(candidates / kLargeShare, plan.sorted / 4);
  plan.threads = power_of_two_for(threads, 2 * kWarp, SelectPlan::kMostThreads);
  plan.listed = std::max(2 * plan.sorted, 4 * plan.threads);
  return plan;
}

}  // namespace kjudge::kernels
