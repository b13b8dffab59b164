// Standings over many records. docs/leaderboard.md gives the rules.
#pragma once

#include <map>
#include <set>

#include "report/leaderboard/level_scores.hpp"
#include "report/leaderboard/ranked_result.hpp"
#include "report/statement.hpp"

namespace kjudge {

/// The results for one version of a problem on one set of cases.
struct Board {
  /// The task's or the operator's, with whatever tells it from the problem's other boards.
  std::string name;
  BoardKey key;
  /// True for one board of each task or reference. References that differ in their code but not in
  /// their answers have a board each, and an author has an attempt at only one of those.
  bool in_standings = false;
  /// The accepted, fastest first, and then the rest. None if nobody has tried a contest's problem.
  std::vector<RankedResult> results;
  std::string title;    ///< for people: the contest file's, or else the name
  int64_t problem = 0;  ///< equal for the division's boards that count as one problem
  std::optional<Statement> statement;
};

/// An author's best result on one board or, if none was accepted, their latest.
struct Attempt {
  int64_t board = 0;
  int64_t result = 0;
  int64_t submissions = 0;
};

struct Standing {
  Rank place;
  std::string author;
  int64_t solved = 0;
  int64_t points = 0;
  int64_t prompts = 0;
  std::optional<double> speedup;
  std::optional<Interval> speedup_ci;
  std::vector<double> fast_p;  ///< for each of the leaderboard's values of p
  std::vector<Attempt> attempts;
};

/// The standings and boards of one device and timing method.
struct Division {
  std::string device;
  std::string device_name;
  std::string timing_method;
  int64_t problem_count = 0;
  double tie_threshold = 0;  ///< a smaller share of difference is a tie
  std::vector<Standing> standings;
  std::vector<Board> boards;
  std::vector<LevelScores> levels;  ///< under KernelBench's rules
};

/// What an organiser says of which problems are the same. A word is an entry's path or, except in
/// `split`, a problem's name.
struct ProblemRules {
  std::vector<std::vector<std::string>> merge;
  std::set<std::string> split;
  std::map<std::string, std::string> names;
};

struct LeaderboardRules {
  std::string title = "Leaderboard";
  bool by_speed = false;
  std::vector<double> p_values{0, 1, 2};
  ProblemRules problems;
  /// Each has a board in every division, and counts among its problems, even if nobody tried it.
  std::vector<std::string> set_problems;
  bool by_wall = false;  ///< speedups are those of the time from a call to its completion
  bool require_own_kernel = false;
  std::optional<LevelProblems> kernelbench;  ///< set under its rules
};

struct Leaderboard {
  LeaderboardRules rules;
  int64_t submissions = 0;
  int64_t only_pytorch = 0;          ///< those of them that require_own_kernel keeps off the boards
  std::vector<std::string> damaged;  ///< each file's name, and what is wrong with it
  std::vector<Division> divisions;
  std::vector<std::string> unused_words;  ///< of the problem rules, which named nothing
};

/// Of two copies of one result, the first counts. Under KernelBench's rules, throws UsageError if a
/// run has two results for one sample.
Leaderboard build_leaderboard(std::vector<RankedResult> results, LeaderboardRules rules);

}  // namespace kjudge
