// What every command that runs a kernel needs first: the options checked and resolved.
#pragma once

#include "formats/pytorch_reference.hpp"
#include "judge/judge_submission.hpp"
#include "process/gpu_lock.hpp"
#include "run/task_modules.hpp"
#include "submission/builder.hpp"

namespace kjudge {

class Plan {
 public:
  /// Throws UsageError for anything wrong in the options or configs. Nothing has run by then.
  explicit Plan(Options given);

  /// Settles the device, and finds Python if the run needs it. Throws MachineError.
  void open();
  // Two parts of `open`, which need the machine to be known.
  void build_added_tasks();
  void open_python();
  /// In place of `open`: takes over what another plan has found, and starts nothing.
  void open_like(const Plan& opened);
  /// A worker that `open` started, if one is left that suits the submission.
  std::unique_ptr<WorkerProcess> take_worker(const SubmissionSpec& submission);
  /// How many of those are left.
  int spare_workers() const { return (native_worker_ ? 1 : 0) + (python_worker_ ? 1 : 0); }
  void end_spare_workers();
  WorkerSetup setup_for(const SubmissionSpec& submission, const Built& built) const;
  /// Waits until no other kjudge is in the way.
  GpuLock lock_gpu(bool timed);
  /// As progress, unless the options ask for quiet.
  void show(std::string_view activity) const;
  BuildOrder build_order() const;

  /// Once the device is settled, since it decides the default suite.
  std::vector<Selection> selections() const;
  /// A timed case, unless it is empty.
  bool can_time(const Case& spec) const { return spec.timed && element_count(spec.shape) > 0; }
  CaseJob job(const Selection& selection, const Case& spec, bool timed) const;

  Options options;
  std::vector<SubmissionSpec> submissions;
  std::vector<std::string> flags;
  std::vector<Config> configs;
  WorkerSetup setup;
  uint64_t seed = 0;
  std::optional<ReferencePlan> reference;
  Environment machine;

 private:
  void find_own_files();

  std::shared_ptr<const TaskModules> added_;
  std::optional<Launch> python_;
  std::unique_ptr<WorkerProcess> native_worker_;
  std::unique_ptr<WorkerProcess> python_worker_;
};

uint64_t unpredictable_seed();

inline constexpr std::string_view kWaitingForGpu = "waiting for another kjudge to leave the GPU";

}  // namespace kjudge
