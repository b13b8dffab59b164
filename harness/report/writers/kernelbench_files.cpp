#include "report/writers/kernelbench_files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "report/writers/report_json.hpp"

namespace kjudge {
namespace {

/// KernelBench's runtime for a sample that was not timed.
constexpr double kNoRuntime = -1;

Json sample_json(uint64_t number, const RunSample& sample) {
  const RankedResult& result = *sample.result;
  Json metadata{{"judge", "kjudge"},
                {"hardware", result.key.device_name},
                {"verdict", encode(result.verdict)}};
  if (!result.message.empty()) metadata["message"] = result.message;
  if (result.allclose) metadata["allclose"] = *result.allclose;
  if (result.own_kernel) metadata["own_kernel"] = *result.own_kernel;
  if (result.weak) metadata["weak"] = true;
  Json stats = Json::object();
  if (sample.time_ms > 0) {
    stats = {{"mean", sample.time_ms}, {"hardware", result.key.device_name}};
    metadata["baseline_runtime"] = sample.baseline_ms;
  }
  return {{"sample_id", number},
          {"compiled", sample.compiled},
          {"correctness", sample.correct},
          {"metadata", metadata},
          {"runtime", sample.time_ms > 0 ? sample.time_ms : kNoRuntime},
          {"runtime_stats", stats}};
}

}  // namespace

std::string format_eval_results(const KernelBenchRun& run) {
  Json json = Json::object();
  for (const auto& [problem, samples] : run.samples) {
    Json& list = json[std::to_string(problem)];
    for (const auto& [number, sample] : samples) list.push_back(sample_json(number, sample));
  }
  return indented(json);
}

std::string format_pass_at_k(const KernelBenchRun& run) {
  const std::vector<int64_t> k_values = k_values_up_to(most_samples(run));
  Json problems = Json::object();
  int64_t all = 0;
  int64_t all_correct = 0;
  for (const auto& [problem, samples] : run.samples) {
    const int64_t count = std::ssize(samples);
    const int64_t correct =
        std::ranges::count_if(samples, [](const auto& one) { return one.second.correct; });
    Json& figures = problems[std::to_string(problem)];
    figures = {{"total_samples", count}, {"correct_samples", correct}};
    for (const int64_t k : k_values) {
      const int64_t drawn = std::min(k, count);
      figures[fmt::format("pass@{}", drawn)] = pass_at_k(samples, drawn);
    }
    all += count;
    all_correct += correct;
  }
  Json averages = Json::object();
  Json metadata{{"judge", "kjudge"},
                {"total_problems", run.samples.size()},
                {"problems_with_samples", run.samples.size()},
                {"total_evaluated_samples", all},
                {"total_correct_samples", all_correct}};
  for (const int64_t k : k_values) {
    averages[fmt::format("avg_pass@{}", k)] = mean_pass_at_k(run, k);
    metadata[fmt::format("pass@{}_count", k)] = std::ranges::count_if(
        run.samples, [&](const auto& one) { return std::ssize(one.second) >= k; });
  }
  return indented({{"averages", averages}, {"metadata", metadata}, {"problems", problems}});
}

std::string format_baseline_times(const KernelBenchRun& run,
                                  const std::map<uint64_t, std::string>& problems) {
  Json times = Json::object();
  for (const auto& [problem, name] : problems) {
    // The script divides fast_p by the problems that this file lists, so it must list them all. A
    // time of 0 gives no sample a speedup, where -1 over an untimed sample's -1 would give 1.
    times[name] = {{"mean", 0.0}, {"judge", "kjudge"}, {"measured", false}};
    if (!run.samples.contains(problem)) continue;
    // The first that was timed is sample 0 if that counts, so the script's ratio is a paired one.
    for (const auto& [number, sample] : run.samples.at(problem)) {
      if (sample.time_ms == 0) continue;
      times[name] = {{"mean", sample.baseline_ms},
                     {"judge", "kjudge"},
                     {"hardware", sample.result->key.device_name}};
      break;
    }
  }
  return indented({{fmt::format("level{}", run.level), times}});
}

}  // namespace kjudge
