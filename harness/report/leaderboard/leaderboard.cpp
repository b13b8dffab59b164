#include "report/leaderboard/leaderboard.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <set>
#include <tuple>
#include <unordered_set>
#include <utility>

#include "report/compare/time_ratio.hpp"
#include "report/leaderboard/board_groups.hpp"
#include "report/leaderboard/copies.hpp"
#include "report/leaderboard/problem_groups.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

bool ties(const Ratio& faster, const Ratio& slower, double tie_threshold) {
  return faster.value == 0 || (slower.value > 0 && within_noise(faster, slower, tie_threshold));
}

/// Puts the wall time's speedup where boards and standings look for one.
void rank_by_wall(RankedResult& result) {
  if (result.speedup && !result.wall_speedup)
    result.notes.emplace_back("Its record has no wall time, so it has no speedup here.");
  result.device_speedup = std::exchange(result.speedup, result.wall_speedup);
  result.speedup_ci = result.wall_speedup_ci;
}

bool only_calls_pytorch(const RankedResult* result) { return result->own_kernel == false; }

Board board_of(const ResultList& results, double tie_threshold) {
  Board board{.key = results.front()->key};
  std::unordered_set<std::string_view> placed;
  ResultList bests;
  for (RankedResult* result : results) {
    const bool lacks_wall_time = result->device_speedup && !result->speedup;
    if (result->verdict == Verdict::kAccepted && !result->weak && !lacks_wall_time &&
        placed.insert(result->author).second)
      bests.push_back(result);
  }
  const std::vector<Rank> ranks = rank_in_order(bests.size(), [&](size_t leader, size_t next) {
    return ties(speedup_of(*bests[leader]), speedup_of(*bests[next]), tie_threshold);
  });
  for (size_t i = 0; i < bests.size(); ++i) bests[i]->place = ranks[i];
  board.results.reserve(results.size());
  for (RankedResult* result : results) board.results.push_back(std::move(*result));
  return board;
}

/// What tells a board's version of its task from the version that counts in the standings.
std::string version_mark(const std::optional<TaskVersion>& version,
                         const std::optional<TaskVersion>& usual) {
  if (!version) return "version unknown";
  if (*version == TaskVersion()) return "built in";
  if (usual && usual->reference_sha256 == version->reference_sha256)
    return "baseline " + version->baseline_sha256.substr(0, 6);
  return "reference " + version->reference_sha256.substr(0, 6);
}

/// Sorts the boards, whose titles are so far their problems' names, and gives each a name of its
/// own. Tasks come before PyTorch references, and so keep their plain names.
void name_boards(std::vector<Board>& boards) {
  constexpr size_t kMostSettingsWidth = 40;
  std::ranges::stable_sort(boards, {}, [](const Board& board) {
    return std::tuple_cat(std::tuple(!board.in_standings, !board.key.reference_sha256.empty()),
                          std::tie(board.title, board.key.reference_sha256));
  });
  std::set<std::string> taken;
  std::map<int64_t, std::optional<TaskVersion>> counted_versions;  // by problem
  for (Board& board : boards) {
    const BoardKey& key = board.key;
    std::vector<std::string> marks;
    if (!board.in_standings && !key.suite.empty()) marks.push_back(key.suite);
    if (!key.dtype.empty() && key.dtype != "float32") marks.push_back(key.dtype);
    std::ranges::copy(describe_terms(key.terms), std::back_inserter(marks));
    if (!board.in_standings && !key.settings.empty())
      marks.push_back(shorten(key.settings, kMostSettingsWidth));
    const auto name = [&] {
      return marks.empty() ? board.title : fmt::format("{} ({})", board.title, join(marks, ", "));
    };
    if (taken.contains(name()) && !key.reference_sha256.empty())
      marks.push_back("reference " + key.reference_sha256.substr(0, 6));
    if (board.in_standings) counted_versions[board.problem] = key.version;
    if (const std::optional<TaskVersion>& usual = counted_versions[board.problem];
        key.version != usual)
      marks.push_back(version_mark(key.version, usual));
    // Hidden shapes could be found by trying each against the hash.
    if (taken.contains(name()) && !key.has_hidden_cases)
      marks.push_back(fmt::format("cases {:06x}", key.cases_hash >> 40));
    if (taken.contains(name())) marks.push_back(fmt::format("board {}", taken.size() + 1));
    taken.insert(board.name = name());
    board.title = board.name;
  }
}

/// Of an author's attempts at the boards of one problem, keeps the first that was accepted. A
/// repeat with a slower reference then raises no mean.
void drop_repeats(std::vector<Attempt>& attempts, const std::vector<Board>& boards) {
  const auto shown = [&](const Attempt& attempt) {
    return &boards[static_cast<size_t>(attempt.board)].results[static_cast<size_t>(attempt.result)];
  };
  std::map<int64_t, Attempt> by_problem;
  for (const Attempt& attempt : attempts) {
    const auto [at, is_first] =
        by_problem.emplace(boards[static_cast<size_t>(attempt.board)].problem, attempt);
    if (is_first) continue;
    Attempt& kept = at->second;
    const int64_t submissions = kept.submissions + attempt.submissions;
    const bool accepted = shown(attempt)->verdict == Verdict::kAccepted;
    const bool had_accepted = shown(kept)->verdict == Verdict::kAccepted;
    const bool earlier = came_earlier(shown(attempt), shown(kept));
    if (accepted ? !had_accepted || earlier : !had_accepted && !earlier) kept = attempt;
    kept.submissions = submissions;
  }
  attempts.clear();
  for (const auto& [problem, attempt] : by_problem) attempts.push_back(attempt);
  std::ranges::sort(attempts, {}, &Attempt::board);
}

/// Each author's attempts at the boards that count.
std::map<std::string_view, Standing> gather_attempts(const std::vector<Board>& boards) {
  std::map<std::string_view, Standing> by_author;
  for (int64_t b = 0; b < std::ssize(boards); ++b) {
    const Board& board = boards[static_cast<size_t>(b)];
    for (int64_t e = 0; board.in_standings && e < std::ssize(board.results); ++e) {
      const RankedResult& result = board.results[static_cast<size_t>(e)];
      std::vector<Attempt>& attempts = by_author[result.author].attempts;
      if (attempts.empty() || attempts.back().board != b) attempts.push_back({b, e, 0});
      Attempt& attempt = attempts.back();
      ++attempt.submissions;
      const RankedResult& shown = board.results[static_cast<size_t>(attempt.result)];
      if (shown.verdict != Verdict::kAccepted && result.started_at > shown.started_at)
        attempt.result = e;
    }
  }
  return by_author;
}

void score(Standing& standing, const Division& division, const std::vector<double>& p_values) {
  std::vector<Ratio> speedups;
  for (const Attempt& attempt : standing.attempts) {
    const RankedResult& best = division.boards[static_cast<size_t>(attempt.board)]
                                   .results[static_cast<size_t>(attempt.result)];
    if (best.verdict != Verdict::kAccepted) continue;
    ++standing.solved;
    standing.points += best.points;
    standing.prompts += best.has_prompt ? 1 : 0;
    if (best.speedup) speedups.push_back(speedup_of(best));
  }
  for (const double p : p_values) {
    // A speedup must beat p beyond noise, or the baseline would beat itself half the time.
    const auto beats = [&](const Ratio& one) {
      return !ties(one, {p, {p, p}}, division.tie_threshold);
    };
    const int64_t count = p == 0 ? standing.solved : std::ranges::count_if(speedups, beats);
    standing.fast_p.push_back(static_cast<double>(count) /
                              static_cast<double>(std::max<int64_t>(division.problem_count, 1)));
  }
  if (speedups.empty()) return;
  const Ratio mean = geometric_mean(speedups);
  standing.speedup = mean.value;
  standing.speedup_ci = mean.interval;
}

void add_standings(Division& division, const LeaderboardRules& rules) {
  std::vector<Standing>& standings = division.standings;
  for (auto& [author, standing] : gather_attempts(division.boards)) {
    standing.author = author;
    drop_repeats(standing.attempts, division.boards);
    score(standing, division, rules.p_values);
    standings.push_back(std::move(standing));
  }
  using Counts = std::array<int64_t, 3>;
  const auto counts = [&](const Standing& one) {
    return rules.by_speed ? Counts{one.solved > 0} : Counts{one.solved, one.points, one.prompts};
  };
  std::ranges::stable_sort(standings, std::greater(), [&](const Standing& one) {
    return std::pair(counts(one), one.speedup.value_or(0));
  });
  const std::vector<Rank> ranks = rank_in_order(standings.size(), [&](size_t leader, size_t next) {
    return counts(standings[leader]) == counts(standings[next]) &&
           ties(speedup_of(standings[leader]), speedup_of(standings[next]), division.tie_threshold);
  });
  for (size_t i = 0; i < ranks.size(); ++i) standings[i].place = ranks[i];
}

void add_problem(Division& division, ProblemGroup problem, int64_t number,
                 const LeaderboardRules& rules) {
  ResultList all;
  for (const ResultList& form : problem.forms) all.insert(all.end(), form.begin(), form.end());
  // Without its reference, a folder is no problem that anyone could solve.
  if (!std::ranges::all_of(all, [](const RankedResult* one) {
        return was_refused(one) && one->key.reference_sha256.empty() && !one->problem;
      }))
    ++division.problem_count;
  flag_copies(std::move(all));
  for (ResultList& form : problem.forms) {
    const std::string task = least_task_name(form);
    const size_t first = division.boards.size();
    const std::string reference =
        is_contests_own(*form.front()) ? "" : form.front()->key.reference_sha256;
    if (rules.require_own_kernel) std::erase_if(form, only_calls_pytorch);
    if (form.empty()) {  // the problem still counts, or leaving entries out would raise fast_p
      division.boards.push_back({.key = {.task = task, .reference_sha256 = reference},
                                 .in_standings = true,
                                 .title = problem.name,
                                 .problem = number});
      continue;
    }
    for (const ResultList& set : split_into_boards(std::move(form))) {
      Board& board = division.boards.emplace_back(board_of(set, division.tie_threshold));
      board.key.task = task;
      board.title = problem.name;
      board.problem = number;
    }
    division.boards[first].in_standings = true;
  }
}

/// A board for each of the contest's problems that has none. `number` is the next problem's.
void add_untried(Division& division, const LeaderboardRules& rules, int64_t number) {
  std::set<std::string> tried;
  for (const Board& board : division.boards) {
    if (board.key.reference_sha256.empty() ||
        (!board.results.empty() && is_contests_own(board.results.front())))
      tried.insert(board.key.task);
  }
  for (const std::string& name : rules.set_problems) {
    if (tried.contains(name)) continue;
    division.boards.push_back(
        {.key = {.task = name}, .in_standings = true, .title = name, .problem = number++});
    ++division.problem_count;
  }
}

Division division_of(const ResultList& results, const LeaderboardRules& rules,
                     std::set<std::string>& used_words) {
  const BoardKey& key = results.front()->key;
  Division division{key.device, key.device_name, key.timing_method};
  const bool one_card = std::ranges::all_of(results, [&](const RankedResult* one) {
    return one->device_uuid == results.front()->device_uuid;
  });
  division.tie_threshold = std::max(kLeastWin, usual_drift(division.device, one_card));
  if (rules.kernelbench) {  // first, since the boards take the results away
    const SampleRules counting{rules.by_wall, rules.require_own_kernel};
    division.levels = score_levels(gather_runs(results, *rules.kernelbench, counting),
                                   *rules.kernelbench, rules.p_values);
  }
  int64_t number = 0;
  for (ProblemGroup& problem : group_by_problem(results, rules.problems, used_words))
    add_problem(division, std::move(problem), number++, rules);
  add_untried(division, rules, number);
  name_boards(division.boards);
  add_standings(division, rules);
  return division;
}

}  // namespace

Leaderboard build_leaderboard(std::vector<RankedResult> results, LeaderboardRules rules) {
  Leaderboard leaderboard{.rules = std::move(rules)};
  std::unordered_set<size_t> seen;
  // The key puts timed divisions before untimed ones, and GPUs before CPUs.
  std::map<std::tuple<bool, bool, std::string, std::string, std::string>, ResultList> divisions;
  for (RankedResult& result : results) {
    if (!seen.insert(result.fingerprint).second) continue;
    if (leaderboard.rules.by_wall) rank_by_wall(result);
    if (leaderboard.rules.require_own_kernel && only_calls_pytorch(&result))
      ++leaderboard.only_pytorch;
    const BoardKey& key = result.key;
    divisions[{key.timing_method == "none", key.device != "cuda", key.device, key.device_name,
               key.timing_method}]
        .push_back(&result);
  }
  leaderboard.submissions = std::ssize(seen);
  std::set<std::string> used;
  for (const auto& [device, of_division] : divisions)
    leaderboard.divisions.push_back(division_of(of_division, leaderboard.rules, used));
  if (divisions.empty() && !leaderboard.rules.set_problems.empty()) {
    Division& empty = leaderboard.divisions.emplace_back(Division{.device_name = "no results yet"});
    add_untried(empty, leaderboard.rules, 0);
    name_boards(empty.boards);
  }
  const ProblemRules& by_hand = leaderboard.rules.problems;
  std::set<std::string> words = by_hand.split;
  for (const std::vector<std::string>& merged : by_hand.merge)
    words.insert(merged.begin(), merged.end());
  for (const auto& [word, name] : by_hand.names) words.insert(word);
  std::ranges::set_difference(words, used, std::back_inserter(leaderboard.unused_words));
  return leaderboard;
}

}  // namespace kjudge
