#include "report/leaderboard/leaderboard.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>
#include <span>
#include <tuple>
#include <unordered_set>

#include "report/compare/time_ratio.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

using ResultList = std::vector<RankedResult*>;

bool ties(const Ratio& faster, const Ratio& slower, double tie_threshold) {
  return faster.value == 0 || (slower.value > 0 && within_noise(faster, slower, tie_threshold));
}

/// Fastest first. The later keys only make the order independent of that of the files.
bool comes_first(const RankedResult* a, const RankedResult* b) {
  const auto order = [](const RankedResult& one) {
    return std::tuple_cat(std::tuple(one.verdict, -one.speedup.value_or(0)),
                          std::tie(one.author, one.submission, one.started_at, one.fingerprint));
  };
  return order(*a) < order(*b);
}

size_t count_authors(const ResultList& results) {
  std::unordered_set<std::string_view> authors;
  for (const RankedResult* result : results) authors.insert(result->author);
  return authors.size();
}

/// By a batch, before any cases were chosen for it.
bool was_refused(const RankedResult* result) {
  return result->verdict != Verdict::kAccepted && result->key.suite.empty();
}

/// One problem's results by their cases, with the set that most authors ran first. A failure may
/// have stopped early, so it joins the nearest set: it is only listed, never ranked.
std::vector<ResultList> split_by_cases(ResultList results) {
  std::ranges::sort(results, comes_first);
  const auto refused =
      std::stable_partition(results.begin(), results.end(), std::not_fn(was_refused));
  std::vector<ResultList> sets;
  std::map<size_t, size_t> by_cases;
  std::map<size_t, size_t> by_ids;
  std::map<std::pair<std::string, std::string>, size_t> by_suite;
  for (RankedResult* result : std::span(results.begin(), refused)) {
    const BoardKey& key = result->key;
    const std::pair suite(key.suite, key.dtype);
    size_t set = sets.size();
    if (by_cases.contains(key.cases_hash)) {
      set = by_cases[key.cases_hash];
    } else if (result->verdict != Verdict::kAccepted && by_ids.contains(key.ids_hash)) {
      set = by_ids[key.ids_hash];
    } else if (result->verdict != Verdict::kAccepted && by_suite.contains(suite)) {
      set = by_suite[suite];
    } else {
      sets.emplace_back();
      if (key.timed_cases + key.edge_checks > 0 || result->verdict == Verdict::kAccepted)
        by_cases.emplace(key.cases_hash, set);
      by_ids.emplace(key.ids_hash, set);
      by_suite.emplace(suite, set);
      by_suite.emplace(std::pair(key.suite, ""), set);
    }
    sets[set].push_back(result);
  }
  const auto weight = [](const ResultList& set) {
    const BoardKey& key = set.front()->key;
    return std::tuple(count_authors(set), key.timed_cases + key.edge_checks, set.size(),
                      key.dtype == "float32", key.cases_hash);
  };
  std::multimap<decltype(weight(results)), ResultList, std::greater<>> by_weight;
  for (ResultList& set : sets) {
    const auto of_set = weight(set);
    by_weight.emplace(of_set, std::move(set));
  }
  sets.clear();
  for (auto& [of_set, set] : by_weight) sets.push_back(std::move(set));
  if (sets.empty()) sets.emplace_back();
  sets.front().insert(sets.front().end(), refused, results.end());
  return sets;
}

Board board_of(const ResultList& results, double tie_threshold) {
  Board board{.key = results.front()->key};
  std::unordered_set<std::string_view> placed;
  ResultList bests;
  for (RankedResult* result : results) {
    if (result->verdict == Verdict::kAccepted && placed.insert(result->author).second)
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

/// Built-in tasks come first, and keep their plain names.
void name_boards(std::vector<Board>& boards) {
  std::ranges::stable_sort(boards, {}, [](const Board& board) {
    return std::tuple_cat(std::tuple(!board.in_standings, !board.key.reference_sha256.empty()),
                          std::tie(board.key.task));
  });
  std::set<std::string> taken;
  for (Board& board : boards) {
    const BoardKey& key = board.key;
    std::vector<std::string> marks;
    if (!board.in_standings && !key.suite.empty()) marks.push_back(key.suite);
    if (!key.dtype.empty() && key.dtype != "float32") marks.push_back(key.dtype);
    const auto name = [&] {
      return marks.empty() ? key.task : fmt::format("{} ({})", key.task, join(marks, ", "));
    };
    if (taken.contains(name()) && !key.reference_sha256.empty())
      marks.push_back("reference " + key.reference_sha256.substr(0, 6));
    if (taken.contains(name())) marks.push_back(fmt::format("cases {:06x}", key.cases_hash >> 40));
    taken.insert(board.name = name());
  }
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
      if (!shown.place && result.started_at > shown.started_at) attempt.result = e;
    }
  }
  return by_author;
}

void score(Standing& standing, const Division& division, const std::vector<double>& p_values) {
  std::vector<Ratio> speedups;
  for (const Attempt& attempt : standing.attempts) {
    const RankedResult& best = division.boards[static_cast<size_t>(attempt.board)]
                                   .results[static_cast<size_t>(attempt.result)];
    if (!best.place) continue;
    ++standing.solved;
    standing.points += best.points;
    standing.prompts += best.has_prompt ? 1 : 0;
    if (best.speedup) speedups.push_back(speedup_of(best));
  }
  for (const double p : p_values) {
    // Beyond noise, or the baseline would beat itself half the time.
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

Division division_of(const ResultList& results, const LeaderboardRules& rules) {
  const BoardKey& key = results.front()->key;
  Division division{key.device, key.device_name, key.timing_method};
  const bool one_card = std::ranges::all_of(results, [&](const RankedResult* one) {
    return one->device_uuid == results.front()->device_uuid;
  });
  division.tie_threshold = std::max(kLeastWin, usual_drift(division.device, one_card));
  // A reference is known by its content, whatever its folder is called.
  std::map<std::pair<std::string, std::string>, ResultList> problems;
  for (RankedResult* result : results) {
    const std::string& reference = result->key.reference_sha256;
    problems[{reference, reference.empty() ? result->key.task : ""}].push_back(result);
  }
  for (auto& [problem, of_problem] : problems) {
    // Without its reference, a folder is no problem that anyone could solve.
    if (!problem.first.empty() || !std::ranges::all_of(of_problem, was_refused))
      ++division.problem_count;
    std::string task = of_problem.front()->key.task;
    for (const RankedResult* result : of_problem) task = std::min(task, result->key.task);
    const size_t first = division.boards.size();
    for (const ResultList& set : split_by_cases(std::move(of_problem)))
      division.boards.emplace_back(board_of(set, division.tie_threshold)).key.task = task;
    division.boards[first].in_standings = true;
  }
  name_boards(division.boards);
  add_standings(division, rules);
  return division;
}

}  // namespace

Leaderboard build_leaderboard(std::vector<RankedResult> results, LeaderboardRules rules) {
  Leaderboard leaderboard{.rules = std::move(rules)};
  std::unordered_set<size_t> seen;
  // Timed GPU results first.
  std::map<std::tuple<bool, bool, std::string, std::string, std::string>, ResultList> divisions;
  for (RankedResult& result : results) {
    if (!seen.insert(result.fingerprint).second) continue;
    const BoardKey& key = result.key;
    divisions[{key.timing_method == "none", key.device != "cuda", key.device, key.device_name,
               key.timing_method}]
        .push_back(&result);
  }
  leaderboard.submissions = std::ssize(seen);
  for (const auto& [device, of_division] : divisions)
    leaderboard.divisions.push_back(division_of(of_division, leaderboard.rules));
  return leaderboard;
}

}  // namespace kjudge
