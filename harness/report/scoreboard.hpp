// The scoreboard, in pieces so that each can be printed as soon as it is known.
#pragma once

#include <span>

#include "report/record.hpp"
#include "report/table.hpp"

namespace kjudge {

/// The device and the method. It needs no results.
void add_heading(Page& page, const Record& record);

/// Passed edge checks are summed up in one row, unless `every_case`.
void add_result(Page& page, const Result& result, bool every_case);

/// Ranks the results of one task.
void add_ranking(Page& page, std::span<const Result> results, bool on_gpu);

/// One row per result if there are several tasks, and a warning if the run was cut short.
void add_summary(Page& page, const Record& record);

}  // namespace kjudge
