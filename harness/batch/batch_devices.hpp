// The devices of a batch, each opened once for all its submissions.
#pragma once

#include "batch/batch_plan.hpp"
#include "device/gpu_monitor.hpp"
#include "run/plan.hpp"

namespace kjudge {

class BatchDevices {
 public:
  /// Every visible GPU that opens, or the one device that the options name. Throws UsageError or
  /// MachineError.
  explicit BatchDevices(const BatchPlan& batch);

  size_t count() const { return hosts_.size(); }
  /// For Plan::open_like.
  const Plan& host(size_t index) const { return *hosts_.at(index); }

  /// Whether builds may run while a submission is timed.
  bool overlap() const;
  size_t build_threads() const;

 private:
  void open(const std::string& device);

  const BatchPlan& batch_;
  bool python_ = false;
  std::vector<std::unique_ptr<Plan>> hosts_;
  /// They keep NVML open. Opening it for each submission would disturb the one that is being timed.
  std::vector<std::unique_ptr<GpuMonitor>> monitors_;
};

}  // namespace kjudge
