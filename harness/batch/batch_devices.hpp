// The devices of a batch, each opened once for all its submissions.
#pragma once

#include <memory>
#include <vector>

#include "batch/batch_plan.hpp"
#include "device/gpu_monitor.hpp"
#include "run/machine.hpp"

namespace kjudge {

class BatchDevices {
 public:
  /// Every visible GPU that opens, or the one device that the options name. Throws UsageError or
  /// MachineError.
  BatchDevices(const BatchPlan& plan, Events& events);

  size_t count() const { return machines_.size(); }
  Machine& machine(size_t index) const { return *machines_.at(index); }
  /// False if Python entries are pending and PyTorch cannot be used. The rest are then judged.
  bool can_judge(const BatchItem& item) const { return python_ || !item.device().empty(); }

  /// Whether builds may run while a submission is timed.
  bool overlap() const;
  size_t build_threads() const;
  /// How many submissions are in hand at once: building, being judged, or waiting to be.
  size_t threads() const;

 private:
  void prepare(Machine& opened);

  const BatchPlan& plan_;
  Events& events_;
  bool python_ = false;
  bool native_ = false;
  std::vector<std::unique_ptr<Machine>> machines_;
  /// They keep NVML open. Opening it for each submission would disturb the one that is being timed.
  std::vector<std::unique_ptr<GpuMonitor>> monitors_;
};

}  // namespace kjudge
