// One judging's turn on a GPU that others use too.
#pragma once

#include "judge/server_process.hpp"
#include "process/gpu_lock.hpp"
#include "support/timeline.hpp"

namespace kjudge {

/// A shared turn is interrupted whenever another would time: both processes are stopped wherever
/// they are. A turn alone begins once the GPU has finished all that such processes had queued.
class Turn {
 public:
  /// While it `holds_much` memory, one who wants the whole GPU must wait even for the worker's
  /// builds. Throws Interrupted or MachineError.
  Turn(
      GpuLock lock, ProcessSlot& checker, ProcessSlot* worker = nullptr,
      std::function<bool()> holds_much = [] { return false; });
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();

 private:
  void give_way_if_wanted(bool building);
  void wait_until_undisturbed();
  bool gpu_is_quiet();

  GpuLock lock_;
  ProcessSlot& checker_;
  ProcessSlot* worker_;
  std::function<bool()> holds_much_;
  Stopwatch since_giving_way_;
  TimelineStep step_;
};

}  // namespace kjudge
