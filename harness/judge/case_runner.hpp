// Takes one case through a checker and a worker: opens it in both, makes its calls, and closes it.
#pragma once

#include <functional>

#include "judge/case_job.hpp"
#include "judge/checked_calls.hpp"

namespace kjudge {

struct CaseSetup {
  bool python_worker = false;
  bool mirrored = false;  ///< the tensors go through host memory
  /// Called before the first call, if a few such cases would fill the device.
  std::function<void()> found_large = [] {};
};

/// The worker has loaded its submissions. Throws only Interrupted.
CaseOutcome run_case(const CaseJob& job, const Endpoints& endpoints, const CaseSetup& setup);

}  // namespace kjudge
