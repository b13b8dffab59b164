// How cross_entropy divides its logits among blocks.
#pragma once

#include "cuda/common/rows.hpp"

namespace kjudge::kernels {

/// A block stages a tile of whole rows, or else streams one of the `parts` of a long row.
struct LossPlan {
  /// Vectors that a streaming thread has in flight: the best on an H200.
  static constexpr int kLoads = 2;

  bool staged = false;
  StagedRows tile{};
  int tiny = 0;          ///< if not 0, a power of two that the classes do not exceed
  int swizzle_run = 1;   ///< a power of two of vectors, up to a line, that divides a row
  int logits_bytes = 0;  ///< of shared memory; the targets follow
  int shared_bytes = 0;
  int columns = 0;    ///< of a part
  int64_t parts = 1;  ///< with more than one, a second launch combines them
};

inline LossPlan plan_staged_loss(int64_t classes, int element_bytes) {
  constexpr int kTargetBytes = 8;
  constexpr int kMostTiny = 8;
  /// A thread takes up to kMostThreadBytes of one row, so that its logits outweigh its share of the
  /// reductions, and about kThreadBytes of shorter ones. Measured on an H200.
  constexpr int kMostThreadBytes = 192;
  constexpr int kThreadBytes = 64;
  /// Small blocks wait less at their barriers, and enough of them still fit a multiprocessor.
  constexpr int kThreads = 128;

  const int64_t row_bytes = classes * element_bytes;
  const int64_t wanted = divide_up(row_bytes, kMostThreadBytes);
  LossPlan plan{.staged = true};
  if (wanted > kWarp) {
    const auto threads =
        static_cast<int>(std::min<int64_t>(round_up(wanted, kWarp), StagedRows::kMostThreads));
    plan.tile = {threads, threads, 1};
  } else {
    const int lanes = power_of_two_for(wanted, 1, kWarp);
    // Short shares take several rounds, as near as they can to the bytes that were asked for.
    const int64_t share = row_bytes + kTargetBytes;
    const int64_t rounds = std::max<int64_t>((kThreadBytes * lanes + share / 2) / share, 1);
    plan.tile = {kThreads, lanes, static_cast<int>(kThreads / lanes * rounds)};
    const auto alike = static_cast<int>(std::min<int64_t>(row_bytes & -row_bytes, kLineBytes));
    plan.swizzle_run = std::max(alike / kVectorBytes, 1);
  }
  if (classes <= kMostTiny && row_bytes % kVectorBytes != 0)
    plan.tiny = power_of_two_for(classes, 2, kMostTiny);
  plan.logits_bytes =
      static_cast<int>(round_up(plan.tile.rows * row_bytes + kStagingSlack, kLineBytes));
  plan.shared_bytes = plan.logits_bytes + plan.tile.rows * kTargetBytes + kStagingSlack;
  return plan;
}

inline LossPlan plan_loss(int64_t rows, int64_t classes, int element_bytes) {
  /// Several tiles fit a multiprocessor, so that some are loading while others are summed.
  constexpr int64_t kMostTileBytes = 32 << 10;
  /// Rows are split until there are about this many blocks, which keep an H200's memory busy.
  constexpr int64_t kEnoughBlocks = 1024;
  constexpr int64_t kLeastPartBytes = 32 << 10;
  constexpr int64_t kMostPartBytes = 512 << 10;
  constexpr int kThreads = 256;

  const int64_t row_bytes = classes * element_bytes;
  if (row_bytes <= kMostTileBytes) return plan_staged_loss(classes, element_bytes);
  const int64_t parts = std::clamp(kEnoughBlocks / rows, divide_up(row_bytes, kMostPartBytes),
                                   divide_up(row_bytes, kLeastPartBytes));
  const int64_t columns = round_up(divide_up(classes, parts), kLineBytes / element_bytes);
  return {.tile = {kThreads, kThreads, 1},
          .columns = static_cast<int>(columns),
          .parts = divide_up(classes, columns)};
}

}  // namespace kjudge::kernels
