// Looks over device memory after a call. Only the findings travel to the host.
#pragma once

#include "device/cuda/runtime.cuh"

namespace kjudge::gpu {

class Inspector {
 public:
  Inspector();

  std::vector<int64_t> find_changes(std::span<const Watched> regions);
  Tally compare(const Comparison& job);

 private:
  int most_blocks_;
  PinnedArray<Tally> tallies_;  ///< one per block
  DeviceArray<unsigned long long> offsets_;
};

}  // namespace kjudge::gpu
