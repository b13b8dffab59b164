// What a --sweep found: the best combination of macros on each case.
#pragma once

#include <span>

#include "report/ranking.hpp"
#include "report/writers/table.hpp"

namespace kjudge {

/// Of one task's results. It adds nothing unless two of them are timed combinations.
void add_sweep(Page& page, std::span<const Result> results, RankBy by);

}  // namespace kjudge
