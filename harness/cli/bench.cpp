// kjudge bench: each timed case as Google Benchmark cases, with the judge's timer as manual time.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "judge/supervisor.hpp"
#include "judge/timing.hpp"
#include "run/plan.hpp"
#include "submission/builder.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// Google Benchmark's half second counts only the timed microseconds, and each of those samples
/// also costs a reference. Version 1.8 wants a unit here, and earlier ones refuse it.
constexpr const char* kDefaultMinTime =
    KJUDGE_BENCHMARK_TAKES_UNITS ? "--benchmark_min_time=0.005s" : "--benchmark_min_time=0.005";

void initialise(const Options& options) {
  std::vector<std::string> words{"kjudge bench", kDefaultMinTime};
  words.insert(words.end(), options.benchmark_flags.begin(), options.benchmark_flags.end());
  static std::vector<std::string> kept;  // the library holds on to the program's name
  kept = words;
  std::vector<char*> pointers(kept.size());
  std::ranges::transform(kept, pointers.begin(), [](std::string& word) { return word.data(); });
  int count = static_cast<int>(pointers.size());
  benchmark::Initialize(&count, pointers.data());
  if (count > 1)
    throw UsageError(fmt::format("Google Benchmark does not know {}", in_quotes(pointers[1])));
  for (const std::string& flag : options.benchmark_flags) {
    if (flag.starts_with("--benchmark_out=")) check_writable(flag.substr(flag.find('=') + 1));
  }
}

class Bench {
 public:
  explicit Bench(Plan& plan) : plan_(plan) {}

  /// `host` is the submission whose worker takes the samples.
  void add(const std::string& name, const SubmissionSpec& host, const Built& built, CaseJob job,
           Role role) {
    job.role = role;
    const auto body = [this, &host, built, job](benchmark::State& state) {
      const GpuLock lock = plan_.lock_gpu(/*timed=*/true);
      measure(state, referee_for(host, built, job.task), job);
    };
    // The library owns what it registers. NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks)
    benchmark::RegisterBenchmark(
        fmt::format("{}/{}/{}", job.task, printable(job.spec.id), printable(name)).c_str(), body)
        ->UseManualTime()
        ->Unit(benchmark::kMicrosecond);
  }

  int status() const { return status_; }

 private:
  /// One worker at a time, so that no other holds the device's memory.
  Supervisor& referee_for(const SubmissionSpec& host, const Built& built, const std::string& task) {
    const fs::path& module = built.module;
    if (!referee_ || serving_ != std::pair(module, task)) {
      referee_.reset();
      referee_ = std::make_unique<Supervisor>(plan_.setup_for(host, built), module,
                                              plan_.take_worker(host));
      serving_ = {module, task};
    }
    return *referee_;
  }

  void measure(benchmark::State& state, Supervisor& supervisor, CaseJob job) {
    Timing latest;
    std::vector<double> times_us;
    bool held = true;
    while (std::ssize(times_us) < static_cast<int64_t>(state.max_iterations)) {
      job.samples = static_cast<int64_t>(state.max_iterations) - std::ssize(times_us);
      job.run_seed = mix(job.run_seed, ++batches_);
      const CaseResult result = supervisor.judge(job).result;
      if (!result.timing) {
        if (is_failure(result.verdict)) status_ = std::max(status_, exit_status(result.verdict));
        state.SkipWithError(
            printable(fmt::format("{}: {}", verdict_name(result.verdict), result.message)).c_str());
        return;
      }
      latest = *result.timing;
      held = held && latest.held;
      std::ranges::copy(result.timing->samples.time_us, std::back_inserter(times_us));
    }
    size_t next = 0;
    for ([[maybe_unused]] const auto& iteration : state)
      state.SetIterationTime(times_us.at(next++) / 1e6);
    const double samples_us = static_cast<double>(state.iterations()) * latest.time_us;
    state.SetBytesProcessed(std::llround(samples_us * latest.bandwidth_gb_s * 1e3));
    state.SetItemsProcessed(std::llround(samples_us * latest.elements_per_s / 1e6));
    if (!held) state.SetLabel(plan_.setup.device == "cuda" ? "unheld" : "cpu device");
  }

  Plan& plan_;
  std::unique_ptr<Supervisor> referee_;
  std::pair<fs::path, std::string> serving_;
  uint64_t batches_ = 0;
  int status_ = kExitOk;
};

}  // namespace

int bench_command(const Options& options) {
  Plan plan(options);
  initialise(options);
  plan.open();
  const Environment& machine = plan.machine;
  benchmark::AddCustomContext("kjudge_device",
                              fmt::format("{} ({})", machine.device_name, machine.device));
  benchmark::AddCustomContext("kjudge_timing_method", timing_method(machine.device));
  benchmark::AddCustomContext("kjudge_seed", std::to_string(plan.seed));

  Builder builder(plan.build_order());
  Bench bench(plan);
  for (const Selection& selection : plan.selections()) {
    std::vector<Built> builds;
    for (size_t i = 0; i < plan.submissions.size(); ++i) {
      const Built& built = builds.emplace_back(builder.get(i, selection.config.task->name));
      if (!built.error) continue;
      notify(fmt::format("compile_error in {}:\n{}", built.record.name, *built.error));
      return kExitNotAccepted;
    }
    for (const Case& spec : selection.config.cases) {
      if (!plan.can_time(spec)) continue;
      const CaseJob job = plan.job(selection, spec, /*timed=*/true);
      bench.add("baseline", plan.submissions.front(), builds.front(), job, Role::kBaseline);
      bench.add("floor", plan.submissions.front(), builds.front(), job, Role::kFloor);
      for (size_t i = 0; i < builds.size(); ++i) {
        const SubmissionSpec& submission = plan.submissions[i];
        if (submission.name != "baseline")
          bench.add(submission.name, submission, builds[i], job, Role::kSubmission);
      }
    }
  }
  const size_t matched = benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  if (matched == 0)
    throw UsageError("no timed case was chosen; --benchmark_list_tests shows their names");
  return bench.status();
}

}  // namespace kjudge
