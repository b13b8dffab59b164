// Finds entries whose code is nearly another author's.
#pragma once

#include "report/leaderboard/board_groups.hpp"

namespace kjudge {

/// Sets `copy_of` among the results of one problem. Of two that came at the same time, each is
/// marked with the other.
void flag_copies(ResultList results);

}  // namespace kjudge
