#include "report/leaderboard/level_scores.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <tuple>

#include "support/text.hpp"

namespace kjudge {
namespace {

using Runs = std::vector<const KernelBenchRun*>;

/// As KernelBench has it: over the whole level, and with no allowance for noise.
double fast_p(const KernelBenchRun& run, double p, int64_t problem_count) {
  const auto count = std::ranges::count_if(run.samples, [&](const auto& problem) {
    const auto first = problem.second.find(0);
    if (first == problem.second.end()) return false;
    const RunSample& sample = first->second;
    return sample.time_ms > 0 && sample.baseline_ms / sample.time_ms > p;
  });
  return static_cast<double>(count) / static_cast<double>(problem_count);
}

RunScore score_run(const KernelBenchRun& run, const LevelScores& level,
                   const std::vector<double>& p_values) {
  RunScore score{.run = run.name, .attempted = std::ssize(run.samples)};
  double log_sum = 0;
  int timed = 0;
  for (const auto& [problem, samples] : run.samples) {
    score.samples += std::ssize(samples);
    if (!samples.contains(0)) continue;
    const RunSample& first = samples.at(0);
    score.compiled += first.compiled ? 1 : 0;
    score.correct += first.correct ? 1 : 0;
    if (first.time_ms == 0) continue;
    log_sum += std::log(first.baseline_ms / first.time_ms);
    ++timed;
  }
  if (timed > 0) score.speedup = std::exp(log_sum / timed);
  for (const double p : p_values) score.fast_p.push_back(fast_p(run, p, level.problem_count));
  for (const int64_t k : level.k_values) score.pass_at_k.push_back(mean_pass_at_k(run, k));
  return score;
}

void note_doubts(const KernelBenchRun& run, std::vector<std::string>& notes) {
  const auto note = [&](int64_t count, std::string_view what) {
    if (count > 0)
      notes.push_back(fmt::format("{} has {} {}.", run.name, counted(count, "sample"), what));
  };
  const auto count = [&](const auto& matches) {
    int64_t found = 0;
    for (const auto& [problem, samples] : run.samples) {
      for (const auto& [number, sample] : samples) found += matches(sample) ? 1 : 0;
    }
    return found;
  };
  note(count([](const RunSample& one) {
         return one.result->verdict == Verdict::kJudgeError ||
                one.result->verdict == Verdict::kSkipped;
       }),
       "that could not be judged, counted as not correct");
  note(count([](const RunSample& one) { return one.correct && one.result->weak; }),
       "on a weak problem, where a trivial answer is right, counted with its speedup");
  note(count([](const RunSample& one) { return one.correct && one.time_ms == 0; }),
       "correct but without a time, counted in no fast_p");
  note(count([](const RunSample& one) { return one.correct && one.result->own_kernel == false; }),
       "correct by only calling PyTorch; see --require-own-kernel");
  note(run.strays, "for a problem that the level lacks, left out");
}

/// KernelBench has changed its problems' sizes between releases, and users shrink them.
void note_unlike_problems(const Runs& runs, std::vector<std::string>& notes) {
  std::map<uint64_t, std::set<std::pair<std::string, std::string>>> versions;
  for (const KernelBenchRun* run : runs) {
    for (const auto& [problem, samples] : run->samples) {
      for (const auto& [number, sample] : samples) {
        const BoardKey& key = sample.result->key;
        if (sample.correct) versions[problem].emplace(key.reference_sha256, key.settings);
      }
    }
  }
  std::vector<std::string> unlike;
  for (const auto& [problem, found] : versions) {
    if (found.size() > 1) unlike.push_back(std::to_string(problem));
  }
  if (unlike.empty()) return;
  notes.push_back(fmt::format(
      "These figures are not alike, since the reference or its sizes differ between the samples "
      "of problem {}.",
      first_few(unlike)));
}

LevelScores score_level(Runs runs, int64_t problem_count, const std::vector<double>& p_values) {
  const KernelBenchRun& any = *runs.front();
  LevelScores level{.level = any.level,
                    .name = fmt::format("Level {}", any.level),
                    .problem_count = problem_count,
                    .terms = any.terms,
                    .dtype = any.dtype};
  std::vector<std::string> marks = describe_terms(any.terms);
  if (any.dtype != "float32") marks.insert(marks.begin(), any.dtype);
  if (!marks.empty()) level.name += fmt::format(" ({})", join(marks, ", "));
  int64_t most = 0;
  for (const KernelBenchRun* run : runs) most = std::max(most, most_samples(*run));
  level.k_values = k_values_up_to(most);
  std::ranges::stable_sort(runs, std::greater(), [&](const KernelBenchRun* run) {
    return std::pair(fast_p(*run, 1, problem_count), fast_p(*run, 0, problem_count));
  });
  note_unlike_problems(runs, level.notes);
  for (const KernelBenchRun* run : runs) {
    level.runs.push_back(score_run(*run, level, p_values));
    note_doubts(*run, level.notes);
  }
  return level;
}

}  // namespace

std::vector<LevelScores> score_levels(const std::vector<KernelBenchRun>& runs,
                                      const LevelProblems& levels,
                                      const std::vector<double>& p_values) {
  std::map<std::tuple<uint64_t, Terms, std::string>, Runs> alike;
  for (const KernelBenchRun& run : runs) alike[{run.level, run.terms, run.dtype}].push_back(&run);
  std::vector<LevelScores> scores;
  scores.reserve(alike.size());
  for (const auto& [key, group] : alike)
    scores.push_back(score_level(group, std::ssize(levels.at(std::get<0>(key))), p_values));
  return scores;
}

}  // namespace kjudge
