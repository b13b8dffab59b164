// The comment on what a batch has judged.
#pragma once

#include <string>

#include "batch/batch_plan.hpp"

namespace kjudge {

/// For the plan's chosen items, from their stored records. They are ranked among the records of
/// --against, or else the batch's own. Throws UsageError.
std::string comment_on(const BatchPlan& plan, Language language);

}  // namespace kjudge
