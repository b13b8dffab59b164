// Judges an entry at the further sizes that a contest gives for a PyTorch reference.
#pragma once

#include <functional>

#include "contest/contest.hpp"
#include "record/record.hpp"

namespace kjudge {

/// Adds each size's cases to `result`, which is the entry's at the declared size, until one fails.
/// `judge` must make a run of its own each time, so that an entry meets a hidden size only after
/// all that is shown of it has been recorded.
void judge_resized(const ContestProblem& problem,
                   const std::function<Result(const ProblemPtr&)>& judge, Result& result);

}  // namespace kjudge
