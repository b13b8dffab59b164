// Which calls a case gets: the checks, and then the timing.
#pragma once

#include "protocol/messages.hpp"

namespace kjudge {

/// Fills in the result's errors, timing and warnings. Throws what the trial throws.
void run_trial(CheckedCalls& trial, const CaseJob& job, const Signature& signature,
               CaseResult& result);

}  // namespace kjudge
