// Which of one division's results are for the same problem. docs/contest.md gives the rules.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "report/leaderboard/board_groups.hpp"
#include "report/leaderboard/leaderboard.hpp"

namespace kjudge {

struct ProblemGroup {
  std::string name;
  /// The results for each task or reference. References that differ in their code are different
  /// baselines, so their speedups cannot be ranked together.
  std::vector<ResultList> forms;
};

/// Adds to `used` each word of the rules that names a result or a problem.
std::vector<ProblemGroup> group_by_problem(const ResultList& results, const ProblemRules& rules,
                                           std::set<std::string>& used);

/// Whether two references agree on all inputs that both took and that either one declares, and
/// there are such inputs.
bool give_same_answers(const std::vector<AnswerDigest>& a, const std::vector<AnswerDigest>& b);

}  // namespace kjudge
