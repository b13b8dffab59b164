// From a problem to what entrants are told of it.
#pragma once

#include "contest/contest.hpp"
#include "report/statement.hpp"
#include "run/selection.hpp"

namespace kjudge {

/// Of the selection's cases, with whatever the contest adds to its problem. Throws UsageError.
Statement statement_of(const Selection& selection, const Contest& contest);

/// Gives a statement and a title to each board that counts and is for a problem of the contest's
/// or, if it has none, for a built-in task with its own cases. A division that has no results yet
/// gets the contest's device.
void add_statements(Leaderboard& leaderboard, const Contest& contest);

}  // namespace kjudge
