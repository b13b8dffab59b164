// Which of one problem's results are alike enough to share a board.
#pragma once

#include <vector>

#include "report/leaderboard/ranked_result.hpp"

namespace kjudge {

using ResultList = std::vector<RankedResult*>;

/// Whether a batch refused the submission before it chose any cases for it.
bool was_refused(const RankedResult* result);

/// Groups one problem's results by the task's version and by their cases. The group with the most
/// authors comes first. Each group is sorted: the accepted, fastest first, and then the rest.
std::vector<ResultList> split_into_boards(ResultList results);

}  // namespace kjudge
