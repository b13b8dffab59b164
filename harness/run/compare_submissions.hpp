// What got faster or slower from an old submission to a new one, in one run.
#pragma once

#include "report/compare/changes.hpp"
#include "run/machine.hpp"

namespace kjudge {

/// The request's two submissions are the old and the new. Throws as `run` does.
Changes compare_submissions(const Request& request, Machine& machine, Events& events,
                            const ChangeRules& rules);

}  // namespace kjudge
