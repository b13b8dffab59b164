// The GPU's floor: one launch that reads each input once and writes each output once.
#pragma once

#include "device/cuda/floor_plan.hpp"
#include "device/cuda/runtime.cuh"

namespace kjudge::gpu {

class Floor {
 public:
  /// The variants differ in block size and loads per thread. Which is fastest depends on the case.
  static int variants();

  void run(int variant, std::span<const Bytes> inputs, std::span<const Bytes> outputs);

 private:
  /// A case's tensors keep their addresses, so only its first call, which is no sample, copies.
  const Segment* upload(const std::vector<Segment>& segments);

  std::vector<Segment> uploaded_;
  DeviceArray<Segment> table_;
  DeviceArray<uint32_t> sink_ = device_array<uint32_t>(1);
};

}  // namespace kjudge::gpu
