// Takes one built submission through the cases of one task.
#pragma once

#include "judge/supervisor.hpp"

namespace kjudge {

enum class Replay {
  kAlone,  ///< the job may differ from its case in shape and calls
  kSanitized,
  kWithEarlierCases,
};

struct SubmissionJob {
  WorkerSetup setup;
  fs::path module;
  std::vector<CaseJob> jobs;
  bool fail_fast = false;
  bool find_own_kernel = false;
  std::optional<fs::path> sanitizer;
  /// Told what is being done, such as "32x64x56x56 (3 of 40)".
  std::function<void(const std::string&)> progress;
  /// Called straight after a case was timed, while its worker still holds the device.
  std::function<void()> after_timing;
  /// The command that runs the job again.
  std::function<std::string(const CaseJob&, Replay)> replay;
};

/// Fills in the result's cases and verdict. If it throws, the result holds the finished cases.
void judge_submission(const SubmissionJob& hearing, std::unique_ptr<WorkerProcess> fresh,
                      Result& result);

}  // namespace kjudge
