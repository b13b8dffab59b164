#include "report/leaderboard/kernelbench_runs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <tuple>

#include "report/leaderboard/board_groups.hpp"
#include "support/errors.hpp"
#include "support/kernelbench_sample.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

struct Numbered {
  const RankedResult* result;
  uint64_t problem;
  uint64_t sample;
};

RunSample sample_of(const RankedResult& result, SampleRules rules) {
  RunSample sample{.result = &result,
                   .compiled = result.verdict != Verdict::kCompileError && !was_refused(&result),
                   .correct = result.verdict == Verdict::kAccepted &&
                              !(rules.require_own_kernel && result.own_kernel == false)};
  if (!sample.correct) return sample;
  std::vector<std::pair<double, double>> times_us;
  for (const CaseSummary& one : result.cases) {
    const double time = (rules.by_wall ? one.wall_us : one.time_us).value_or(0);
    const double baseline = (rules.by_wall ? one.baseline_wall_us : one.baseline_us).value_or(0);
    if (time > 0 && baseline > 0 && std::isfinite(time + baseline))
      times_us.emplace_back(time, baseline);
  }
  if (times_us.empty()) return sample;
  // Powers leave a single case's times exact, which a mean of logarithms would not.
  const double weight = 1 / static_cast<double>(times_us.size());
  sample.time_ms = sample.baseline_ms = 1;
  for (const auto& [time, baseline] : times_us) {
    sample.time_ms *= std::pow(time / 1000, weight);
    sample.baseline_ms *= std::pow(baseline / 1000, weight);
  }
  return sample;
}

void add_sample(KernelBenchRun& run, const Numbered& one, SampleRules rules) {
  const auto [at, is_new] =
      run.samples[one.problem].emplace(one.sample, sample_of(*one.result, rules));
  if (is_new) return;
  throw UsageError(printable(fmt::format(
      "the run {} has two results for sample {} of level {}, problem {}, in {} and {}; give one "
      "batch's records for each run, and each run a name of its own",
      in_quotes(run.name), one.sample, run.level, one.problem, at->second.result->record,
      one.result->record)));
}

std::string usual_dtype(const std::vector<Numbered>& samples) {
  std::map<std::string, int> counts;
  for (const Numbered& one : samples) {
    const std::string& dtype = one.result->key.dtype;
    // --dtype leaves inputs of whole numbers alone, so they say nothing of the run.
    if (dtype.find("float") != std::string::npos) ++counts[dtype];
  }
  const auto most = std::ranges::max_element(counts, {}, [](auto& one) { return one.second; });
  return most == counts.end() ? "float32" : most->first;
}

/// One author's samples for one level make a run for each set of terms.
std::vector<KernelBenchRun> split_by_terms(const KernelBenchRun& blank,
                                           const std::vector<Numbered>& all, SampleRules rules) {
  std::map<Terms, std::vector<Numbered>> by_terms;
  std::vector<Numbered> refused;
  for (const Numbered& one : all)
    (was_refused(one.result) ? refused : by_terms[one.result->key.terms]).push_back(one);
  if (by_terms.empty()) by_terms[{}] = {};
  std::vector<KernelBenchRun> runs;
  for (const auto& [terms, judged] : by_terms) {
    KernelBenchRun& run = runs.emplace_back(blank);
    run.terms = terms;
    run.dtype = usual_dtype(judged);
    for (const Numbered& one : judged) add_sample(run, one, rules);
    // A refusal's record names no terms, and it would have been refused on any.
    for (const Numbered& one : refused)
      run.samples[one.problem].emplace(one.sample, sample_of(*one.result, rules));
  }
  return runs;
}

}  // namespace

std::vector<KernelBenchRun> gather_runs(const std::vector<RankedResult*>& results,
                                        const LevelProblems& levels, SampleRules rules) {
  std::map<std::pair<uint64_t, std::string>, std::vector<Numbered>> by_run;
  for (const RankedResult* result : results) {
    const std::optional<SampleNumber> number = sample_number(result->submission);
    if (!number || !number->sample || !levels.contains(number->level)) continue;
    by_run[{number->level, result->author}].push_back({result, number->problem, *number->sample});
  }
  std::vector<KernelBenchRun> runs;
  for (auto& [key, samples] : by_run) {
    const std::map<uint64_t, std::string>& problems = levels.at(key.first);
    const auto strays = static_cast<int64_t>(std::erase_if(
        samples, [&](const Numbered& one) { return !problems.contains(one.problem); }));
    const KernelBenchRun blank{.name = key.second, .level = key.first, .strays = strays};
    std::ranges::move(split_by_terms(blank, samples, rules), std::back_inserter(runs));
  }
  return runs;
}

double pass_at_k(const std::map<uint64_t, RunSample>& samples, int64_t k) {
  const int64_t count = std::ssize(samples);
  const int64_t wrong =
      std::ranges::count_if(samples, [](const auto& one) { return !one.second.correct; });
  if (wrong < k) return 1;
  double all_wrong = 1;
  for (int64_t i = wrong + 1; i <= count; ++i)
    all_wrong *= 1 - static_cast<double>(k) / static_cast<double>(i);
  return 1 - all_wrong;
}

double mean_pass_at_k(const KernelBenchRun& run, int64_t k) {
  double sum = 0;
  for (const auto& [problem, samples] : run.samples) {
    if (std::ssize(samples) >= k) sum += pass_at_k(samples, k);
  }
  return run.samples.empty() ? 0 : sum / static_cast<double>(run.samples.size());
}

int64_t most_samples(const KernelBenchRun& run) {
  int64_t most = 0;
  for (const auto& [problem, samples] : run.samples) most = std::max(most, std::ssize(samples));
  return most;
}

std::vector<int64_t> k_values_up_to(int64_t most) {
  std::vector<int64_t> values;
  for (int64_t power = 1; power < most; power *= 10) {
    for (const int64_t k : {power, 2 * power, 5 * power}) {
      if (k < most) values.push_back(k);
    }
  }
  if (most > 0) values.push_back(most);
  return values;
}

}  // namespace kjudge
