// Compares the captured outputs of one call with the reference.
#pragma once

#include "judge/problem.hpp"
#include "judge/stage.hpp"

namespace kjudge {

/// Throws Failure: a wrong answer, or a skip if the inputs lie outside the task's contract.
/// `call` counts from 1.
Tally check_outputs(Device& device, const Problem& problem, const Stage& stage, uint32_t poison,
                    int64_t call);

}  // namespace kjudge
