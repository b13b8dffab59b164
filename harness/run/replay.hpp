// The command that runs a job again.
#pragma once

#include "cli/plan.hpp"

namespace kjudge {

std::string replay_command(const Plan& plan, const Selection& selection,
                           const Submission& submission, const CaseJob& job, Replay kind);

}  // namespace kjudge
