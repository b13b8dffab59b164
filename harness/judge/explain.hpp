// Runs failed cases again, to say more of their cause.
#pragma once

#include <vector>

#include "judge/judge_submission.hpp"

namespace kjudge {

/// Shrinks the first wrong answer, tells whether the dtype is the cause, and makes sure that the
/// gravest failure's replay repeats it. `replays` has a job for each of the result's cases.
void explain_failures(const SubmissionJob& job, Supervisor& supervisor,
                      const std::vector<CaseJob>& replays, Result& result);

}  // namespace kjudge
