// Which of one problem's results are alike enough to share a board.
#pragma once

#include <vector>

#include "report/leaderboard/ranked_result.hpp"

namespace kjudge {

using ResultList = std::vector<RankedResult*>;

/// Whether a batch refused the submission before it chose any cases for it.
bool was_refused(const RankedResult* result);

/// By when they were submitted. The order does not depend on that of the files.
bool came_earlier(const RankedResult* a, const RankedResult* b);

/// Whether its problem is one that a contest file gives.
bool is_contests_own(const RankedResult& result);

/// One spelling of the task's name, whatever the order of the results. There must be some.
std::string least_task_name(const ResultList& results);

/// Groups one problem's results by the task's version, their terms and their cases. The group with
/// the most authors comes first. Each group is sorted: the accepted, fastest first, and then the
/// rest.
std::vector<ResultList> split_into_boards(ResultList results);

}  // namespace kjudge
