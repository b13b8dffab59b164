// Which strategy layer_norm takes for a shape, and how it spreads the rows over threads.
#pragma once

#include "cuda/common/relay_plan.hpp"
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

  /// A thread's columns of a staged row.
  static constexpr int kMostStagedColumns = 16;

  /// A long row is cut into parts, each for one block. In a team, its crew holds their weights.
  static constexpr int kCrewThreads = 512;
  static constexpr int kCrewColumns = 28;
  /// One warp reads the moments of all of a team's parts.
  static constexpr int kMostInTeam = 5 * kWarp;

  NormKind kind = NormKind::kRegisters;
  StagedRows block{};
  int shared_bytes = 0;
  int columns = 0;  ///< of a thread in a staged row, or of a part of a long one
  int parts = 1;
  int teams = 0;
  RelayPlan relay{};

  void cut(int64_t length, int64_t wanted_parts) {
    columns = static_cast<int>(round_up(divide_up(length, wanted_parts), kWarp));
    parts = static_cast<int>(divide_up(length, columns));
  }
};

inline constexpr int kSmallNormBlock = 128;

inline NormPlan plan_norm_in_registers(int64_t row_bytes, int64_t threads) {
  if (threads > kWarp) {
    const auto block = static_cast<int>(round_up(threads, kWarp));
    return {.block = {block, block, 1}};
  }
  // Neighbouring lanes should write whole lines, or at least a whole sector.
  const int64_t least =
      std::clamp<int64_t>(row_bytes / (2 * kVectorBytes), 2, kLineBytes / kVectorBytes);
  const int lanes = power_of_two_for(std::max(threads, least), 1, kWarp);
  return {.block = {kSmallNormBlock, lanes, kSmallNormBlock / lanes}};
}

inline NormPlan plan_norm_staged(int length, int element_bytes) {
  /// What a thread takes of a tile: enough to keep an H200's memory busy.
  const int thread_bytes = element_bytes == 2 ? 128 : 96;
  /// What any GPU gives a block.
  constexpr int kMostTileBytes = 47 << 10;

  const int64_t wanted = divide_up(length, NormPlan::kMostStagedColumns);
  const int lanes = wanted > kWarp ? static_cast<int>(round_up(wanted, kWarp))
                                   : power_of_two_for(wanted, 1, kWarp);
  const int threads = lanes > kWarp ? lanes : kSmallNormBlock;
  const int round_bytes = threads / lanes * length * element_bytes;
  const int rounds = std::clamp((threads * thread_bytes + round_bytes / 2) / round_bytes, 1,
                                kMostTileBytes / round_bytes);
  return {.kind = NormKind::kStaged,
          .block = {threads, lanes, threads / lanes * rounds},
          .shared_bytes = rounds * round_bytes + kStagingSlack,
          .columns = static_cast<int>(divide_up(length, lanes))};
}

/// The plan's relay does not fit if the row is too long, or the chip cannot run teams.
inline NormPlan plan_norm_in_teams(int64_t rows, int64_t length, int element_bytes,
                                   const Chip& chip) {
  /// The most stages of 28 KiB just fill Hopper's shared memory. A small team waits less, and on an
  /// H200 does better with fewer and larger parts.
  const int64_t part_bytes = (length * element_bytes <= (160 << 10) ? 40 : 28) << 10;
  constexpr int64_t kMostColumns = NormPlan::kCrewThreads * NormPlan::kCrewColumns;

  const int64_t most = std::min(chip.processors, NormPlan::kMostInTeam);
  const int64_t least = divide_up(length, kMostColumns);
  if (least > most) return {};
  // A team is about as large as parts of that size make it, and then shares out the whole chip.
  const int64_t wanted =
      std::clamp((length * element_bytes + part_bytes / 2) / part_bytes, least, most);
  const int64_t teams =
      std::min({(chip.processors + wanted / 2) / wanted, chip.processors / least, rows});
  NormPlan plan{.kind = NormKind::kTeams};
  plan.cut(length, std::clamp(chip.processors / teams, least, std::min(4 * wanted, most)));
  plan.teams = static_cast<int>(std::min<int64_t>(chip.processors / plan.parts, rows));
  plan.relay = plan_relay(
      static_cast<int>(round_up(plan.columns * element_bytes, kLineBytes) + kLineBytes), chip);
  return plan;
}

inline NormPlan plan_norm(int64_t rows, int64_t length, int element_bytes, const Chip& chip) {
  /// Beyond this, teams are faster on an H200.
  constexpr int64_t kLongestStaged = 6000;
  /// Of a part in the first of two passes.
  constexpr int kPartBytes = 24 << 10;

  const int64_t row_bytes = length * element_bytes;
  const int64_t threads = divide_up(row_bytes, NormPlan::kVectors * kVectorBytes);
  if (row_bytes % kSectorBytes == 0 && threads <= NormPlan::kMostThreads)
    return plan_norm_in_registers(row_bytes, threads);
  if (length <= kLongestStaged) return plan_norm_staged(static_cast<int>(length), element_bytes);
  const NormPlan teams = plan_norm_in_teams(rows, length, element_bytes, chip);
  if (teams.relay.fits()) return teams;

  NormPlan plan{.kind = NormKind::kTwoPasses, .block = {kSmallNormBlock, kSmallNormBlock, 1}};
  plan.cut(length, divide_up(row_bytes, kPartBytes));
  plan.shared_bytes = plan.columns * element_bytes + kStagingSlack;
  return plan;
}

}  // namespace kjudge::kernels
