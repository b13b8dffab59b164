// Which strategy layer_norm takes for a shape, and how it spreads the rows over threads.
#pragma once

#include "cuda/common/rows.hpp"

namespace kjudge::kernels {

enum class NormKind {
  kRegisters,  ///< a row of whole sectors that fits the registers of one block
  kStaged,     ///< any other short row, in shared memory
  kTeams,      ///< a row that fits the chip: a team of resident blocks shares it
  kTwoPasses,  ///< a longer row is read twice
};

struct NormPlan {
  /// Vectors that a thread holds of a row in registers.
  static constexpr int kVectors = 4;
  static constexpr int kMostThreads = 512;

  /// A long row is cut into parts, each for one block.
  static constexpr int kPartThreads = 256;
  /// A thread's columns of a part. Two blocks' stages then just fill Hopper's shared memory.
  static constexpr int kColumns = 28;
  static constexpr int kMostPartColumns = kPartThreads * kColumns;
  /// Rows that a team has on chip: one leaving, one being normalised, one measured and one
  /// arriving.
  static constexpr int kStages = 4;

  KJ_PORTABLE static constexpr int stage_bytes(int element_bytes) {
    return kMostPartColumns * element_bytes + kLineBytes;
  }
  static constexpr int team_shared_bytes(int element_bytes) {
    return kStages * stage_bytes(element_bytes);
  }

  NormKind kind = NormKind::kRegisters;
  StagedRows block{kPartThreads, kPartThreads, 1};
  int shared_bytes = 0;
  int parts = 1;
  int part_columns = 0;
  int teams = 0;
};

/// `resident` is how many blocks of the teams' kernel the chip can run at once, and may be 0.
inline NormPlan plan_norm(int64_t rows, int64_t length, int element_bytes, int resident) {
  constexpr int kSmallBlock = 128;
  /// Enough that a thread's elements outweigh its share of the reductions.
  constexpr int kStagedThreadBytes = 128;
  /// Beyond this, weight and bias would crowd L1 beside the tiles.
  constexpr int64_t kMostStagedColumns = 5000;

  const int64_t row_bytes = length * element_bytes;
  const int64_t threads = divide_up(row_bytes, NormPlan::kVectors * kVectorBytes);
  if (row_bytes % kSectorBytes == 0 && threads <= NormPlan::kMostThreads) {
    if (threads > kWarp) {
      const auto block = static_cast<int>(round_up(threads, kWarp));
      return {.block = {block, block, 1}};
    }
    // Neighbouring lanes should write whole lines, or at least a whole sector.
    const int64_t least =
        std::clamp<int64_t>(row_bytes / (2 * kVectorBytes), 2, kLineBytes / kVectorBytes);
    const int lanes = power_of_two_for(std::max(threads, least), 1, kWarp);
    return {.block = {kSmallBlock, lanes, kSmallBlock / lanes}};
  }
  if (length <= kMostStagedColumns) {
    const StagedRows tile = plan_staged_rows(row_bytes, 0, kStagedThreadBytes);
    return {NormKind::kStaged, tile, static_cast<int>(tile.rows * row_bytes + kStagingSlack)};
  }

  NormPlan plan{.kind = NormKind::kTwoPasses};
  int64_t parts = divide_up(length, NormPlan::kMostPartColumns);
  // Each part's moments are read by one thread of every block in the team.
  const int most_in_team = std::min(resident, NormPlan::kPartThreads);
  if (parts <= most_in_team) {
    plan.kind = NormKind::kTeams;
    plan.shared_bytes = NormPlan::team_shared_bytes(element_bytes);
    plan.teams = static_cast<int>(std::min(resident / parts, rows));
    // Teams grow to use the blocks that are left over, while a part stays worth its barriers.
    parts = std::min<int64_t>(std::min(resident / plan.teams, most_in_team), 2 * parts);
  }
  plan.part_columns = static_cast<int>(round_up(divide_up(length, parts), kWarp));
  plan.parts = static_cast<int>(divide_up(length, plan.part_columns));
  return plan;
}

}  // namespace kjudge::kernels
