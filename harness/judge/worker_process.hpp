// The parent's handle on one worker process. Whatever the worker does becomes an outcome.
#pragma once

#include <set>

#include "process/child.hpp"
#include "protocol/messages.hpp"
#include "submission/submission.hpp"

namespace kjudge {

struct WorkerSetup {
  std::string device;              ///< "cpu" or "cuda"
  std::optional<std::string> gpu;  ///< the entry of CUDA_VISIBLE_DEVICES to use, if not the first
  int64_t memory_limit_bytes = 0;  ///< resident, besides the tensors of a case
  std::optional<Launch> python;    ///< the adapter, if Python is to host the worker
  std::vector<std::string> tool;   ///< a command that the worker runs under
  std::optional<Sandbox> sandbox;

  /// Lets the worker load this submission. Without a sandbox, there is nothing to do.
  void admit(const SubmissionSpec& submission, const Built& built);
};

/// Any method may throw Interrupted.
class WorkerProcess {
 public:
  /// Waits until the device is open. Throws MachineError with the reason if it cannot be.
  explicit WorkerProcess(WorkerSetup setup);

  const Environment& environment() const { return environment_; }

  /// The failure, if it could not be loaded. Only its verdict, message and prints are set.
  std::optional<CaseResult> load(const fs::path& module, const CaseJob& job);

  CaseOutcome judge(const CaseJob& job);

  /// Lets the worker end by itself. False if it failed, or did not end.
  bool finish();

  /// All that was printed during the latest call of a method.
  const Output& output() const { return output_; }

 private:
  /// The reply, or nothing with `failure` filled in.
  std::optional<Reply> await(double timeout_s, CaseResult& failure);
  void describe_end(Child::Event event, double timeout_s, CaseResult& failure) const;
  std::optional<std::string> find_stray() const;

  WorkerSetup setup_;
  ScratchFolder scratch_;
  Child child_;
  Environment environment_;
  std::set<pid_t> own_processes_;
  Output output_;
};

}  // namespace kjudge
