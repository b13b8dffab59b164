// KernelBench's figures for each level, as tables and CSV.
#pragma once

#include "report/leaderboard/leaderboard.hpp"
#include "report/writers/document.hpp"

namespace kjudge {

void add_levels(Document& document, const Division& division, const LeaderboardRules& rules);

/// A row for each figure of each run on each level.
std::string format_levels_csv(const Leaderboard& leaderboard);

}  // namespace kjudge
