// The command that runs a job again.
#pragma once

#include <string>

#include "judge/judge_submission.hpp"
#include "run/request.hpp"

namespace kjudge {

/// Where a job ran.
struct ReplayContext {
  const Request& request;
  const Selection& selection;
  const SubmissionSpec& submission;
  std::string device;
  bool sandboxed = false;
};

std::string replay_command(const ReplayContext& context, const CaseJob& job, Replay kind);

}  // namespace kjudge
