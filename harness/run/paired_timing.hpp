// Times two submissions in one worker, with their samples interleaved.
#pragma once

#include <optional>

#include "run/runner.hpp"

namespace kjudge {

struct TimedPair {
  Timing older;
  Timing newer;
  std::optional<CaseOutcome> failure;  ///< in their place
};

/// The supervisor's workers load the new submission and then the old. It samples until a change of
/// `threshold` can be told from none, with `alpha` of a false alarm.
TimedPair time_in_pair(Supervisor& supervisor, CaseJob job, double threshold, double alpha);

}  // namespace kjudge
