// How robust_scale_gate shares its tensor among blocks, and how it finds the quartiles.
#pragma once

#include <cmath>

#include "cuda/common/plan.hpp"

namespace kjudge::kernels {

/// In each round every thread takes one vector.
struct GatePlan {
  /// The largest block, since a multiprocessor holds only one: reasoned, not measured.
  static constexpr int kThreads = 1024;
  /// Room for the blocks' votes, and above an H100's 132 multiprocessors: reasoned, not measured.
  static constexpr int kMostBlocks = 256;

  int blocks = 1;  ///< at most one per multiprocessor, so that all are resident at the barriers
  bool one_cluster = false;
  bool wide_counts = false;
  int rounds = 0;
  int cached_rounds = 0;  ///< the first rounds, which stay in shared memory
  /// The next rounds, which L2 cannot keep until the quartiles are known. A second launch gates
  /// them.
  int cold_rounds = 0;
  bool overlaps_launches = false;

  /// Whether to bracket the quartiles from a sample of one element per thread.
  bool bracketed = false;
  int outer_votes = 0;  ///< the blocks' votes that lie beyond either edge of a bracket
  // The values inside the brackets that a thread has room for:
  int staged = 0;  ///< in shared memory
  int listed = 0;  ///< in the workspace

  KJ_PORTABLE constexpr int threads() const { return blocks * kThreads; }
  KJ_PORTABLE constexpr int first_warm_round() const { return cached_rounds + cold_rounds; }
  constexpr int shared_bytes() const {
    return kThreads * (cached_rounds * kVectorBytes + staged * static_cast<int>(sizeof(float)));
  }
};

inline GatePlan plan_gate(int64_t elements, int element_bytes, const Chip& chip) {
  constexpr int kThreads = GatePlan::kThreads;
  /// Up to this size a cluster's faster barrier is worth more than more blocks. Tuned on an H100.
  constexpr int kMostClusteredElements = 1 << 16;
  /// Up to this many rounds, shared memory and L2 make passes over everything cheaper than
  /// sampling. Tuned on an H100, where it is about the 50 MiB of L2.
  constexpr int kMostWholeRounds = 24;
  /// A thread's room in shared memory for values inside the brackets. Tuned on an H100.
  constexpr int kUsuallyStaged = 8;
  // These three were tuned on an H200.
  /// From this many rounds on, a second launch gains more than it costs.
  constexpr int kLeastRoundsForTwoLaunches = 56;
  /// The last rounds that L2 keeps, if the earlier ones are marked as read once.
  constexpr int kWarmRounds = 12;
  /// Loads in flight wait in L1, which is what shared memory leaves. A long pass gains more from
  /// these rounds' room in L1 than from caching them.
  constexpr int kRoundsLeftToL1 = 2;

  const int per_vector = kVectorBytes / element_bytes;
  const int64_t vectors = elements / per_vector;
  GatePlan plan{.one_cluster = chip.hopper && elements <= kMostClusteredElements,
                .wide_counts = !fits_32_bits(elements),
                .overlaps_launches = chip.hopper};
  const int most_blocks =
      std::min(chip.processors, plan.one_cluster ? std::min(kPortableCluster, chip.cluster_blocks)
                                                 : GatePlan::kMostBlocks);
  plan.blocks = static_cast<int>(std::clamp<int64_t>(divide_up(vectors, kThreads), 1, most_blocks));
  plan.rounds = static_cast<int>(divide_up(vectors, plan.threads()));

  const int floats_of_room = chip.shared_bytes / kThreads / static_cast<int>(sizeof(float));
  plan.bracketed = plan.rounds > kMostWholeRounds && floats_of_room > per_vector;
  if (plan.bracketed) {
    // Four standard deviations of the count of votes that fall below a quartile. Three brackets
    // then miss on about one input in 3,000, and hold under 0.6 / sqrt(blocks) of the tensor.
    const double root = std::sqrt(plan.blocks);
    plan.outer_votes = std::max(static_cast<int>(plan.blocks / 2.0 - 2 * root), 0);
    plan.staged = std::min(kUsuallyStaged + per_vector, floats_of_room);
    plan.listed = static_cast<int>(plan.rounds * per_vector * std::min(1.2 / root, 1.0)) + 8;
  }
  plan.cached_rounds = std::min(plan.rounds, (floats_of_room - plan.staged) / 4);
  if (chip.hopper && plan.bracketed && plan.rounds >= kLeastRoundsForTwoLaunches) {
    plan.cached_rounds = std::max(plan.cached_rounds - kRoundsLeftToL1, 0);
    plan.cold_rounds = plan.rounds - plan.cached_rounds - kWarmRounds;
  }
  return plan;
}

}  // namespace kjudge::kernels
