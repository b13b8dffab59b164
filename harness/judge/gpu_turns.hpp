// How a supervisor shares its GPU with the other judgings on the machine.
#pragma once

#include <functional>

#include "process/gpu_lock.hpp"

namespace kjudge {

struct GpuTurns {
  /// Waits until the GPU may be used so.
  std::function<GpuLock(GpuLock::Use)> take;
  /// How many processes the machine's judgings have on the GPU.
  std::function<int()> tenants;
  /// Ends the processes that are only being kept warm.
  std::function<void()> make_room;
  /// Called straight after a case was timed, while the GPU is still held.
  std::function<void()> after_timing;
};

}  // namespace kjudge
