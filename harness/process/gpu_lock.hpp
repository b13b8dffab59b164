// Keeps the kjudge processes of one machine out of each other's timing, whoever runs them.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "process/lock_file.hpp"
#include "support/stopwatch.hpp"

namespace kjudge {

/// A lock on one GPU's time, and one on its memory. Linux frees them when the process ends, however
/// that happens.
class GpuLock {
 public:
  enum class Use {
    kChecking,  ///< beside others
    kTiming,    ///< while the others are stopped, perhaps in the middle of a case
    kWhole,     ///< once the others have closed their cases
  };

  /// The GPU is named by UUID, since each Slurm job or container numbers its GPUs from 0. An empty
  /// one, which the cpu device has, locks nothing. Calls `waiting` again and again while another
  /// has the GPU. Throws Interrupted or MachineError, as the methods do.
  GpuLock(const std::string& uuid, Use use, std::function<void()> waiting);

  bool alone() const { return use_ != Use::kChecking; }
  /// Whether it is checking, and should stop for one who would time.
  bool wanted_for_timing() const;
  /// Whether another is waiting, for any use, and would gain by the holder's giving way.
  bool wanted() const;
  /// Lets those who wait go first, and takes the lock again. The holder has stopped its processes.
  /// With `memory_too`, one who wants the whole GPU need not wait for this case's end.
  void give_way(bool memory_too);

  /// Whether any have given way. The GPU may still be at work on what they had queued.
  bool others_stopped() const;
  /// Lets them finish their cases, and takes the lock again for Use::kWhole.
  void wait_for_whole();

 private:
  void take_time();

  std::string uuid_;
  Use use_;
  std::function<void()> waiting_;
  FairLock memory_;
  FairLock time_;
  std::optional<Stopwatch> starved_;  ///< since it got the lock, if timings had long kept it out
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
