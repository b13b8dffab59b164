// How pairwise_distance spreads its rows over threads.
#pragma once

#include "cuda/common/plan.hpp"

namespace kjudge::kernels {

enum class RowKind {
  kPlain,    ///< whole vectors, and few enough for one block to load at once
  kGeneral,  ///< read in a loop, by as many blocks as it takes
  kStaged,   ///< short, and not whole vectors: read flat, and summed in shared memory
};

struct DistancePlan {
  static constexpr int kThreads = 256;       ///< tuned on an H100
  static constexpr int kMostThreads = 1024;  ///< CUDA's limit
  /// Vectors of each input that a thread has in flight, tuned on an H100:
  static constexpr int kPlainLoads = 2;
  static constexpr int kGeneralLoads = 4;
  static constexpr int kStagedLoads = 2;

  RowKind kind = RowKind::kPlain;
  int threads = kThreads;
  int threads_per_row = 1;  ///< a power of two
  int rows_per_block = 0;
  int64_t parts = 1;  ///< blocks per row; with more than one, a second launch combines them
  int64_t vectors_per_part = 0;
};

constexpr DistancePlan plan_staged_distance(int64_t length, int per_vector) {
  DistancePlan plan{.kind = RowKind::kStaged};
  // A block's first row may begin anywhere in its first vector.
  const int room = (plan.threads * DistancePlan::kStagedLoads - 1) * per_vector;
  const int rows = static_cast<int>(room / length);
  plan.rows_per_block = rows >= plan.threads ? rows / kWarp * kWarp : rows;
  plan.threads_per_row = static_cast<int>(
      std::bit_floor(static_cast<unsigned>(std::clamp(plan.threads / rows, 1, kWarp))));
  return plan;
}

constexpr DistancePlan plan_distance(int64_t rows, int64_t length, int element_bytes) {
  /// The longest row that a block reads without a loop. Tuned on an H100.
  constexpr int64_t kMostPlainVectors = 1024;
  /// About one block for each of an H100's 132 multiprocessors: reasoned from that count.
  constexpr int64_t kFewBlocks = 128;
  /// The shortest row that is worth a second launch. Tuned on an H100.
  constexpr int64_t kLeastSplitVectors = 8192;
  /// Many more blocks than run at once, so that the last ones end close together. Tuned on an H100.
  constexpr int64_t kEnoughBlocks = 16384;

  const int per_vector = kVectorBytes / element_bytes;
  const int64_t vectors = length / per_vector;
  const bool ragged = length % per_vector != 0;
  if (ragged && vectors < kWarp) return plan_staged_distance(length, per_vector);

  DistancePlan plan{.vectors_per_part = vectors};
  if (!ragged && vectors <= kMostPlainVectors) {
    plan.threads_per_row = power_of_two_for(divide_up(vectors, DistancePlan::kPlainLoads), 1,
                                            DistancePlan::kMostThreads);
    // A small tensor takes smaller blocks, to reach more of the chip.
    const int threads =
        power_of_two_for(rows * plan.threads_per_row / kFewBlocks, 2 * kWarp, plan.threads);
    plan.threads = std::max(plan.threads_per_row, threads);
    plan.rows_per_block = plan.threads / plan.threads_per_row;
    return plan;
  }
  plan.kind = RowKind::kGeneral;
  // One thread takes each element that lies before or after a ragged row's whole vectors.
  plan.threads_per_row =
      power_of_two_for(divide_up(vectors, DistancePlan::kGeneralLoads), per_vector, plan.threads);
  plan.rows_per_block = plan.threads / plan.threads_per_row;
  if (vectors < kLeastSplitVectors || rows >= kEnoughBlocks) return plan;

  plan.vectors_per_part = round_up(divide_up(vectors, divide_up(kEnoughBlocks, rows)),
                                   int64_t{plan.threads} * DistancePlan::kGeneralLoads);
  plan.parts = divide_up(vectors, plan.vectors_per_part);
  return plan;
}

}  // namespace kjudge::kernels
