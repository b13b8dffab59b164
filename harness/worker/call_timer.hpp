// Takes samples on one case's buffers. The worker and the checker both use it, so that a
// submission and its baseline are timed alike.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "worker/call_trace.hpp"
#include "worker/callable.hpp"
#include "worker/case_buffers.hpp"

namespace kjudge {

class CallTimer {
 public:
  /// Each call's inputs are copied into place from `inputs`.
  CallTimer(Device& device, const CaseBuffers& buffers, std::vector<Bytes> inputs)
      : device_(device), buffers_(buffers), inputs_(std::move(inputs)) {}

  /// Leaves the outputs in the buffers' captures. `workspace` may be more than it asked for.
  Sample time_call(Callable& callable, Bytes workspace, const TakeSample& request);
  Sample time_floor(const TakeSample& request);
  /// Copies the latest call's own outputs to the live ones, which such a callee has not used.
  void look_again();

 private:
  /// `callable` is null for the floor.
  SamplePlan plan(const TakeSample& request, Bytes workspace, const Callable* callable) const;
  double wall_time_us(Callable& callable);
  /// Why the call could not be traced, or what the device did during it.
  std::variant<std::string, Activity> traced_call(Callable& callable);
  KernelTrace sum_up(const std::variant<std::string, Activity>& traced, Bytes workspace);
  void capture(bool backwards);
  void copy_own_outputs(const std::vector<Bytes>& to, bool backwards);

  Device& device_;
  const CaseBuffers& buffers_;
  std::vector<Bytes> inputs_;
  std::vector<OwnOutput> own_outputs_;
  CallTrace trace_;
};

}  // namespace kjudge
