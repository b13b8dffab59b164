// Standings over many records. docs/leaderboard.md gives the rules.
#pragma once

#include "report/leaderboard/ranked_result.hpp"

namespace kjudge {

/// The results for one version of a problem on one set of cases.
struct Board {
  std::string name;  ///< the task's, with whatever tells it from the task's other boards
  BoardKey key;
  bool in_standings = false;  ///< true for one board of each problem
  /// The accepted, fastest first, and then the rest.
  std::vector<RankedResult> results;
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
};

struct LeaderboardRules {
  std::string title = "Leaderboard";
  bool by_speed = false;
  std::vector<double> p_values{0, 1, 2};
};

struct Leaderboard {
  LeaderboardRules rules;
  int64_t submissions = 0;
  std::vector<std::string> damaged;  ///< each file's name, and what is wrong with it
  std::vector<Division> divisions;
};

/// Of two copies of one result, the first counts.
Leaderboard build_leaderboard(std::vector<RankedResult> results, LeaderboardRules rules);

}  // namespace kjudge
