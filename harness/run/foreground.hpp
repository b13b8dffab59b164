// One call of one case in this very process, where a profiler or a debugger can see it.
#pragma once

#include <string>

#include "run/request.hpp"

namespace kjudge {

struct ForegroundRun {
  std::string task;
  std::string device;
  Built built;
  CaseResult result;  ///< unless `built` has an error
};

/// Without a choice of case, the contest's. A task's checker runs in this process too, so the
/// verdict is no evidence against a submission that cheats. Throws UsageError or MachineError.
ForegroundRun run_in_foreground(const Request& request, Events& events);

}  // namespace kjudge
