// The command that runs a job again.
#pragma once

#include "run/plan.hpp"

namespace kjudge {

std::string replay_command(const Plan& plan, const Selection& selection,
                           const SubmissionSpec& submission, const CaseJob& job, Replay kind);

}  // namespace kjudge
