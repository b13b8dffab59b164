// Times one call with CUDA events. docs/timing.md explains each step.
#pragma once

#include "device/cuda/runtime.cuh"

namespace kjudge::gpu {

class Timer {
 public:
  Timer();

  Reading take_sample(const SamplePlan& plan);

 private:
  /// A device-wide setting that a submission changed would apply to its baseline too.
  void reset_cache_settings() const;
  /// Undoes whatever an earlier call did to keep lines in L2.
  void reset_persisting_cache() const;
  bool take_cache_window() const;
  void flush_cache();
  double wait_for_idle_gap(double after_us) const;

  Event start_ = make_event();
  Event stop_ = make_event();
  PinnedArray<int> hold_flags_;
  int64_t flush_vectors_;
  DeviceArray<uint4> flush_buffer_;
  bool has_persisting_cache_;
  size_t persisting_bytes_ = 0;
  size_t fetch_bytes_ = 0;
};

}  // namespace kjudge::gpu
