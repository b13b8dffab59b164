// How cross_entropy cuts its logits into tiles, each of which one block stages in shared memory.
#pragma once

#include "cuda/common/rows.hpp"

namespace kjudge::kernels {

/// A tile is several whole rows, or one of the `parts` of a long row.
struct LossPlan {
  StagedRows tile;
  int columns = 0;
  int64_t parts = 1;     ///< with more than one, a second launch combines them
  int logits_bytes = 0;  ///< of shared memory; the targets follow
  int shared_bytes = 0;
};

inline LossPlan plan_loss(int64_t classes, int element_bytes) {
  constexpr int kTargetBytes = 8;
  /// Enough that a thread's logits outweigh its share of the reductions.
  constexpr int kThreadBytes = 192;
  /// Several tiles fit a multiprocessor, so that some are loading while others are summed.
  constexpr int64_t kMostTileBytes = 32 << 10;

  const int64_t parts = divide_up(classes * element_bytes, kMostTileBytes);
  const int64_t columns =
      parts == 1 ? classes : round_up(divide_up(classes, parts), kLineBytes / element_bytes);
  LossPlan plan{.tile = plan_staged_rows(columns * element_bytes, kTargetBytes, kThreadBytes),
                .columns = static_cast<int>(columns),
                .parts = divide_up(classes, columns)};
  plan.logits_bytes = static_cast<int>(
      round_up(plan.tile.rows * columns * element_bytes + kStagingSlack, kLineBytes));
  plan.shared_bytes = plan.logits_bytes + plan.tile.rows * kTargetBytes + kStagingSlack;
  return plan;
}

}  // namespace kjudge::kernels
