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

using Entries = std::vector<Entry*>;

bool ties(const Ratio& faster, const Ratio& slower, double tie_threshold) {
  return faster.value == 0 || (slower.value > 0 && within_noise(faster, slower, tie_threshold));
}

/// Fastest first. The later keys only make the order independent of that of the files.
bool comes_first(const Entry* a, const Entry* b) {
  const auto key = [](const Entry& one) {
    return std::tuple_cat(std::tuple(one.verdict, -one.speedup.value_or(0)),
                          std::tie(one.author, one.submission, one.started_at, one.fingerprint));
  };
  return key(*a) < key(*b);
}

size_t count_authors(const Entries& entries) {
  std::unordered_set<std::string_view> authors;
  for (const Entry* entry : entries) authors.insert(entry->author);
  return authors.size();
}

/// By a batch, before any cases were chosen for it.
bool was_refused(const Entry* entry) {
  return entry->verdict != Verdict::kAccepted && entry->kind.suite.empty();
}

/// One problem's entries by their cases, with the set that most authors ran first. A failure may
/// have stopped early, so it joins the nearest set: it is only listed, never ranked.
std::vector<Entries> split_by_cases(Entries entries) {
  std::ranges::sort(entries, comes_first);
  const auto refused =
      std::stable_partition(entries.begin(), entries.end(), std::not_fn(was_refused));
  std::vector<Entries> sets;
  std::map<size_t, size_t> by_cases;
  std::map<size_t, size_t> by_ids;
  std::map<std::pair<std::string, std::string>, size_t> by_suite;
  for (Entry* entry : std::span(entries.begin(), refused)) {
    const EntryKind& kind = entry->kind;
    const std::pair suite(kind.suite, kind.dtype);
    size_t set = sets.size();
    if (by_cases.contains(kind.cases_hash)) {
      set = by_cases[kind.cases_hash];
    } else if (entry->verdict != Verdict::kAccepted && by_ids.contains(kind.ids_hash)) {
      set = by_ids[kind.ids_hash];
    } else if (entry->verdict != Verdict::kAccepted && by_suite.contains(suite)) {
      set = by_suite[suite];
    } else {
      sets.emplace_back();
      if (kind.timed_cases + kind.edge_checks > 0 || entry->verdict == Verdict::kAccepted)
        by_cases.emplace(kind.cases_hash, set);
      by_ids.emplace(kind.ids_hash, set);
      by_suite.emplace(suite, set);
      by_suite.emplace(std::pair(kind.suite, ""), set);
    }
    sets[set].push_back(entry);
  }
  const auto weight = [](const Entries& set) {
    const EntryKind& kind = set.front()->kind;
    return std::tuple(count_authors(set), kind.timed_cases + kind.edge_checks, set.size(),
                      kind.dtype == "float32", kind.cases_hash);
  };
  std::multimap<decltype(weight(entries)), Entries, std::greater<>> by_weight;
  for (Entries& set : sets) {
    const auto key = weight(set);
    by_weight.emplace(key, std::move(set));
  }
  sets.clear();
  for (auto& [key, set] : by_weight) sets.push_back(std::move(set));
  if (sets.empty()) sets.emplace_back();
  sets.front().insert(sets.front().end(), refused, entries.end());
  return sets;
}

Board board_of(const Entries& entries, double tie_threshold) {
  Board board{.kind = entries.front()->kind};
  std::unordered_set<std::string_view> placed;
  Entries bests;
  for (Entry* entry : entries) {
    if (entry->verdict == Verdict::kAccepted && placed.insert(entry->author).second)
      bests.push_back(entry);
  }
  const std::vector<Rank> ranks = rank_in_order(bests.size(), [&](size_t leader, size_t next) {
    return ties(speedup_of(*bests[leader]), speedup_of(*bests[next]), tie_threshold);
  });
  for (size_t i = 0; i < bests.size(); ++i) bests[i]->place = ranks[i];
  board.entries.reserve(entries.size());
  for (Entry* entry : entries) board.entries.push_back(std::move(*entry));
  return board;
}

/// Built-in tasks come first, and keep their plain names.
void name_boards(std::vector<Board>& boards) {
  std::ranges::stable_sort(boards, {}, [](const Board& board) {
    return std::tuple_cat(std::tuple(!board.in_standings, !board.kind.reference_sha256.empty()),
                          std::tie(board.kind.task));
  });
  std::set<std::string> taken;
  for (Board& board : boards) {
    const EntryKind& kind = board.kind;
    std::vector<std::string> marks;
    if (!board.in_standings && !kind.suite.empty()) marks.push_back(kind.suite);
    if (!kind.dtype.empty() && kind.dtype != "float32") marks.push_back(kind.dtype);
    const auto name = [&] {
      return marks.empty() ? kind.task : fmt::format("{} ({})", kind.task, join(marks, ", "));
    };
    if (taken.contains(name()) && !kind.reference_sha256.empty())
      marks.push_back("reference " + kind.reference_sha256.substr(0, 6));
    if (taken.contains(name())) marks.push_back(fmt::format("cases {:06x}", kind.cases_hash >> 40));
    taken.insert(board.name = name());
  }
}

/// Each author's attempts at the boards that count.
std::map<std::string_view, Standing> gather_attempts(const std::vector<Board>& boards) {
  std::map<std::string_view, Standing> by_author;
  for (int64_t b = 0; b < std::ssize(boards); ++b) {
    const Board& board = boards[static_cast<size_t>(b)];
    for (int64_t e = 0; board.in_standings && e < std::ssize(board.entries); ++e) {
      const Entry& entry = board.entries[static_cast<size_t>(e)];
      std::vector<Attempt>& attempts = by_author[entry.author].attempts;
      if (attempts.empty() || attempts.back().board != b) attempts.push_back({b, e, 0});
      Attempt& attempt = attempts.back();
      ++attempt.submissions;
      const Entry& shown = board.entries[static_cast<size_t>(attempt.entry)];
      if (!shown.place && entry.started_at > shown.started_at) attempt.entry = e;
    }
  }
  return by_author;
}

void score(Standing& standing, const Division& division, const std::vector<double>& p_values) {
  std::vector<Ratio> speedups;
  for (const Attempt& attempt : standing.attempts) {
    const Entry& best = division.boards[static_cast<size_t>(attempt.board)]
                            .entries[static_cast<size_t>(attempt.entry)];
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

Division division_of(const Entries& entries, const LeaderboardRules& rules) {
  const EntryKind& kind = entries.front()->kind;
  Division division{kind.device, kind.device_name, kind.timing_method};
  const bool one_card = std::ranges::all_of(
      entries, [&](const Entry* one) { return one->device_uuid == entries.front()->device_uuid; });
  division.tie_threshold = std::max(kLeastWin, usual_drift(division.device, one_card));
  // A reference is known by its content, whatever its folder is called.
  std::map<std::pair<std::string, std::string>, Entries> problems;
  for (Entry* entry : entries) {
    const std::string& reference = entry->kind.reference_sha256;
    problems[{reference, reference.empty() ? entry->kind.task : ""}].push_back(entry);
  }
  for (auto& [problem, of_problem] : problems) {
    // Without its reference, a folder is no problem that anyone could solve.
    if (!problem.first.empty() || !std::ranges::all_of(of_problem, was_refused))
      ++division.problem_count;
    std::string task = of_problem.front()->kind.task;
    for (const Entry* entry : of_problem) task = std::min(task, entry->kind.task);
    const size_t first = division.boards.size();
    for (const Entries& set : split_by_cases(std::move(of_problem)))
      division.boards.emplace_back(board_of(set, division.tie_threshold)).kind.task = task;
    division.boards[first].in_standings = true;
  }
  name_boards(division.boards);
  add_standings(division, rules);
  return division;
}

}  // namespace

Leaderboard rank_entries(std::vector<Entry> entries, LeaderboardRules rules) {
  Leaderboard leaderboard{.rules = std::move(rules)};
  std::unordered_set<size_t> seen;
  // Timed GPU results first.
  std::map<std::tuple<bool, bool, std::string, std::string, std::string>, Entries> divisions;
  for (Entry& entry : entries) {
    if (!seen.insert(entry.fingerprint).second) continue;
    const EntryKind& kind = entry.kind;
    divisions[{kind.timing_method == "none", kind.device != "cuda", kind.device, kind.device_name,
               kind.timing_method}]
        .push_back(&entry);
  }
  leaderboard.submissions = std::ssize(seen);
  for (const auto& [key, of_division] : divisions)
    leaderboard.divisions.push_back(division_of(of_division, leaderboard.rules));
  return leaderboard;
}

}  // namespace kjudge
