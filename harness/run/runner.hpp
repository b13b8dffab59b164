// Carries out one request on a machine: builds its submissions, and gives them their processes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "device/gpu_monitor.hpp"
#include "judge/judge_submission.hpp"
#include "run/machine.hpp"
#include "submission/builder.hpp"

namespace kjudge {

/// A submission that is ready for a worker, unless `built` has an error.
struct Contender {
  SubmissionSpec submission;
  Built built;
};

/// Of a run that begins now.
Record new_record(const Environment& machine, bool sandboxed, uint64_t seed, bool timed);

/// "wrong_answer: ...".
std::string describe_failure(const CaseResult& failed);

class Runner {
 public:
  /// Builds the problems' own modules, and starts the submissions' builds.
  Runner(const Request& request, Machine& machine, Events& events);

  const Request& request() const { return request_; }
  Events& events() const { return events_; }
  /// In the suite that the device calls for.
  const std::vector<Selection>& selections() const { return selections_; }
  Record new_record() const;
  const std::optional<Conditions>& conditions() const { return monitor_.conditions(); }

  /// Waits for the build.
  Contender build(const Selection& selection, size_t index);
  /// If it throws, the result holds the finished cases.
  void judge(const Selection& selection, const Contender& contender, bool timed, Result& result);

  // For commands that take cases one by one.
  CaseJob job(const Selection& selection, const Case& spec, const JobMode& mode) const;
  /// Its workers load every one of the contenders, and run under `tool` if that is given.
  Supervisor supervise(const std::vector<Contender>& contenders,
                       const std::vector<std::string>& tool = {});
  std::string replay(const Selection& selection, const Contender& contender, const CaseJob& job,
                     Replay kind) const;
  /// The machine keeps it for the next request on the same problems, or ends it.
  void release_checker();

 private:
  Environment open_environment();
  bool has_python_entry() const;
  bool needs_pytorch() const;
  std::string problems_key() const;
  GpuTurns gpu_turns();
  std::vector<Selection> open_selections();
  std::optional<std::vector<Workload>> ask_for_workloads(const ModelSpec& model,
                                                         std::string_view name);
  void list_cases(Selection& selection);
  std::string usual_suite() const;
  ProblemPtr prepare(const ProblemSpec& problem);
  BuildOrder build_order();
  ProcessSetup checker_setup();
  ProcessSetup worker_setup(const std::vector<Contender>& contenders);

  const Request& request_;
  Machine& machine_;
  Events& events_;
  uint64_t seed_;
  ScratchFolder scratch_;
  std::optional<ScratchFolder> lone_snapshot_;
  std::optional<fs::path> sanitizer_;
  Environment environment_;
  std::vector<Selection> selections_;
  GpuMonitor monitor_;
  Builder builder_;
  std::string checker_problems_;
  ProcessSlot checker_;
};

}  // namespace kjudge
