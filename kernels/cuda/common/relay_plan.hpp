// How a relay (relay.cuh) divides a multiprocessor's shared memory.
#pragma once

#include "cuda/common/plan.hpp"

namespace kjudge::kernels {

struct RelayPlan {
  static constexpr int kMostStages = 8;
  /// With fewer, no tile could wait for other blocks while two are loading.
  static constexpr int kLeastStages = 4;

  int stages = 0;
  int stage_bytes = 0;
  int loading = 0;  ///< the most stages that are being loaded at once

  constexpr bool fits() const { return stages >= kLeastStages; }
  constexpr int shared_bytes() const { return stages * stage_bytes; }
  constexpr int threads(int crew_threads) const { return crew_threads + stages * kWarp; }
};

inline RelayPlan plan_relay(int stage_bytes, const Chip& chip) {
  /// Enough to keep an H200's memory busy. More only lengthens the queues that blocks talk through.
  constexpr int kLoadingBytes = 56 << 10;
  const int stages = std::min(chip.shared_bytes / stage_bytes, RelayPlan::kMostStages);
  const int loading = std::min((kLoadingBytes + stage_bytes / 2) / stage_bytes, stages - 1);
  return {chip.hopper ? stages : 0, stage_bytes, std::max(loading, 2)};
}

}  // namespace kjudge::kernels
