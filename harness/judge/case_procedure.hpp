// Which calls a case gets: the checks, and then the timing.
#pragma once

#include "judge/case_job.hpp"
#include "judge/checked_calls.hpp"

namespace kjudge {

/// Fills in the result's errors, timing and warnings. Throws Failure.
void make_calls(CheckedCalls& calls, const CaseJob& job, const OpenedCase& opened,
                CaseResult& result);

}  // namespace kjudge
