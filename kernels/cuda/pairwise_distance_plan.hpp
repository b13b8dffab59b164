// How pairwise_distance spreads its rows over threads.
#pragma once

#include "cuda/plan.hpp"

namespace kjudge::kernels {

struct DistancePlan {
  static constexpr int kThreads = 256;
  /// Loads of each input that a thread has in flight.
  static constexpr int kLoads = 4;

  int width;            ///< floats per load
  int threads_per_row;  ///< a power of two
  int64_t parts;        ///< blocks per row; with more than one, a second launch combines them
  int64_t packs_per_part;
};

constexpr DistancePlan plan_distance(int64_t rows, int64_t length) {
  /// Many waves of blocks on the largest GPUs, so that a half-empty last wave costs little.
  constexpr int64_t kEnoughBlocks = 8192;
  /// Below this a block is done before a second launch would have started.
  constexpr int64_t kLeastPacksPerPart = 4096;
  /// With few rows, more threads with fewer loads each reach more multiprocessors.
  constexpr int64_t kEnoughThreads = 32768;
  constexpr int kThreads = DistancePlan::kThreads;

  const int width = pack_width(length);
  const int64_t packs = length / width;
  const int64_t loads =
      rows * packs >= kEnoughThreads * DistancePlan::kLoads ? DistancePlan::kLoads : 1;
  const int threads_per_row = power_of_two_for(divide_up(packs, loads), 1, kThreads);
  const int64_t wanted =
      std::min(kEnoughBlocks / std::max<int64_t>(rows, 1), packs / kLeastPacksPerPart);
  if (wanted <= 1) return {width, threads_per_row, 1, packs};

  constexpr int64_t kRound = int64_t{kThreads} * DistancePlan::kLoads;
  const int64_t packs_per_part = divide_up(divide_up(packs, wanted), kRound) * kRound;
  return {width, kThreads, divide_up(packs, packs_per_part), packs_per_part};
}

}  // namespace kjudge::kernels
