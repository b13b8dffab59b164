// Keeps the kjudge processes of one machine out of each other's timing, whoever runs them.
#pragma once

#include <functional>
#include <string>

#include "support/descriptor.hpp"

namespace kjudge {

/// A lock on one GPU. Linux frees it when its process ends, however that happens.
class GpuLock {
 public:
  enum class Use { kChecking, kTiming };  ///< many may check at once

  /// The GPU is named by UUID, since each Slurm job or container numbers its GPUs from 0. An empty
  /// one, which the cpu device has, locks nothing. Calls `waiting` again and again while another
  /// has the GPU. For `patience_s`, one that would time lets new checks begin. Throws Interrupted
  /// or MachineError.
  GpuLock(const std::string& uuid, Use use, std::function<void()> waiting, double patience_s = 0);

  /// Whether another is waiting for the GPU.
  bool wanted() const;
  /// Lets those who wait go first, and takes the lock again.
  void give_way();

 private:
  void take();
  void wait_for_company(double patience_s) const;

  std::string stem_;
  Use use_;
  std::function<void()> waiting_;
  Descriptor timers_;
  Descriptor file_;
};

/// Marks one of kjudge's processes as present on a GPU, for as long as it lives. Such a process
/// works only under the lock, so it disturbs no timing.
class GpuTenant {
 public:
  /// Throws MachineError.
  explicit GpuTenant(const std::string& uuid);

  /// Of every kjudge on the machine.
  static int count(const std::string& uuid);

 private:
  Descriptor file_;
};

}  // namespace kjudge
