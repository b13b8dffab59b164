// Judges one submission's cases, replacing the worker when it breaks and placing the blame.
#pragma once

#include <memory>

#include "judge/worker_process.hpp"

namespace kjudge {

class Supervisor {
 public:
  /// `fresh` may be a worker that has loaded nothing yet, which saves starting one.
  Supervisor(WorkerSetup setup, fs::path module, std::unique_ptr<WorkerProcess> fresh = {});

  /// Every worker from now on loads this too, for jobs that are duels.
  void add_rival(fs::path module) { rival_ = std::move(module); }

  /// Throws Interrupted, or MachineError if no worker can be started any more.
  CaseOutcome judge(const CaseJob& job);

  /// As `judge`, but without asking whose fault a crash was.
  CaseOutcome attempt(const CaseJob& job);

  /// The next case gets a worker in which the submission has not yet run.
  void start_afresh();

  /// Why the submission could not be loaded, if it could not. No case can then be judged.
  const std::optional<CaseResult>& load_failure() const { return load_failure_; }

 private:
  WorkerProcess& worker();
  void place_blame(const CaseJob& job, CaseOutcome& outcome);

  WorkerSetup setup_;
  fs::path module_;
  std::optional<fs::path> rival_;
  std::unique_ptr<WorkerProcess> worker_;
  bool loaded_ = false;
  std::optional<CaseResult> load_failure_;
};

}  // namespace kjudge
