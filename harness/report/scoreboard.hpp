// The scoreboard, in pieces so that each can be printed as soon as it is known.
#pragma once

#include <span>

#include "record/record.hpp"
#include "report/ranking.hpp"
#include "report/writers/table.hpp"

namespace kjudge {

/// Names the device and the timing method. The record need not have results yet.
void add_heading(Page& page, const Record& record);

/// A heading row, and the cases. Edge checks are summed up by verdict, unless `every_case`.
std::vector<Row> case_rows(const Result& result, bool every_case);

void add_result(Page& page, const Result& result, bool every_case, RankBy by = RankBy::kDevice);

/// A heading row, and the results of one task in their order. The first four columns are text.
std::vector<Row> ranking_rows(std::span<const Result> results, bool on_gpu, RankBy by);

/// "softmax2d: ranking, suite full".
std::string ranking_title(const Result& first, RankBy by);

/// Ranks the results of one task.
void add_ranking(Page& page, std::span<const Result> results, bool on_gpu,
                 RankBy by = RankBy::kDevice);

/// One row per result if there are several tasks, and the run's warnings.
void add_summary(Page& page, const Record& record);

/// The whole scoreboard, as the run printed it.
void add_record(Page& page, const Record& record, RankBy by = RankBy::kDevice);

}  // namespace kjudge
