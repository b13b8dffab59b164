// Judges one submission's cases, replacing a process when it breaks and placing the blame.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "judge/case_job.hpp"
#include "judge/gpu_turns.hpp"
#include "judge/server_process.hpp"

namespace kjudge {

struct Processes {
  ProcessSlot& checker;  ///< it outlives the submission, and serves the next
  ProcessSlot::Start start_worker;
  int64_t memory_limit_bytes = 0;
  GpuTurns turns;
};

/// It takes a turn on the GPU for each case: alone to time it, and otherwise beside others. Between
/// turns its worker is paused.
class Supervisor {
 public:
  /// Every worker loads all of `submissions`: one, or the new and the old of a paired timing.
  Supervisor(const Processes& processes, std::vector<SubmissionSpec> submissions);
  Supervisor(Supervisor&&) = default;
  ~Supervisor();

  /// The cases to come, which the checker may then prepare while it would otherwise wait.
  void expect(std::vector<CaseJob> jobs) { expected_ = std::move(jobs); }
  /// Throws Interrupted, or MachineError if a process cannot be started any more.
  CaseOutcome judge(const CaseJob& job);
  /// As `judge`, but without asking whose fault a crash was.
  CaseOutcome attempt(const CaseJob& job);
  /// The next case gets a worker in which the submission has not yet run.
  void start_afresh();

  /// Why the submission could not be loaded, if it could not. No case can then be judged.
  const std::optional<FailureReport>& load_failure() const { return load_failure_; }
  /// What the worker printed during the latest attempt, and if it broke, until it ended.
  const Output& printed() const { return printed_; }
  /// Lets the worker end by itself, and adds its last output to `printed`. False if it failed.
  bool finish();

 private:
  /// Whether any other judging has a process on the GPU.
  bool crowded() const;
  CaseOutcome in_turn(const CaseJob& job, bool blame);
  CaseOutcome attempt_now(const CaseJob& job);
  bool finish_now();
  void end_worker();
  void claim_room();
  void pause_worker();
  bool can_share(CaseJob job);
  void load_in_turn(const CaseJob& job);
  void load(const CaseJob& job);
  void calibrate_while_starting(ServerProcess& worker);
  CaseOutcome run(const CaseJob& job, ServerProcess* worker);
  void place_blame(const CaseJob& job, CaseOutcome& outcome);

  ProcessSlot& checker_;
  ProcessSlot worker_;
  int64_t memory_limit_bytes_;
  std::vector<SubmissionSpec> submissions_;
  GpuTurns turns_;
  std::vector<CaseJob> expected_;
  bool needs_room_ = false;  ///< its cases are too large to share the GPU's memory
  bool mirrored_;
  bool loaded_ = false;          ///< or `load_failure_` is yet to be reported
  bool loaded_crowded_ = false;  ///< as the latest load began
  bool comparing_timed_out_ = false;
  bool checker_died_ = false;  ///< in the latest case
  std::optional<FailureReport> load_failure_;
  Output printed_;
};

}  // namespace kjudge
