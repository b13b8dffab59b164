// Takes one built submission through the cases of one problem.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "judge/supervisor.hpp"

namespace kjudge {

enum class Replay {
  kAlone,  ///< the job may differ from its case in shape and calls
  kSanitized,
  kWithEarlierCases,
};

struct SubmissionJob {
  std::vector<CaseJob> cases;
  bool fail_fast = false;
  bool find_own_kernel = false;
  bool list_kernels = false;
  std::optional<fs::path> sanitizer;
  /// Gives a supervisor whose workers load the submission, and run under `tool` if that is given.
  std::function<Supervisor(const std::vector<std::string>& tool)> supervise;
  /// Told what is being done, such as "32x64x56x56 (3 of 40)".
  std::function<void(const std::string&)> progress;
  /// The command that runs the job again.
  std::function<std::string(const CaseJob&, Replay)> replay;
};

/// The result lists every case as not run. This fills in its cases and its verdict; if it throws,
/// the result holds the finished cases.
void judge_submission(const SubmissionJob& job, Result& result);

}  // namespace kjudge
