// kjudge bench: each timed case as Google Benchmark cases, with the judge's timer as manual time.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/commands.hpp"
#include "cli/console_events.hpp"
#include "judge/timing.hpp"
#include "run/sampling.hpp"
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

/// Returns the exit status that the benchmark calls for.
int measure(benchmark::State& state, BenchmarkRunner& runner, const Benchmark& one, bool on_gpu) {
  const CaseResult result = runner.take_samples(one, static_cast<int64_t>(state.max_iterations));
  if (!result.timing) {
    state.SkipWithError(printable(describe_failure(result)).c_str());
    return is_failure(result.verdict) ? exit_status(result.verdict) : kExitOk;
  }
  const Timing& timing = *result.timing;
  size_t next = 0;
  for ([[maybe_unused]] const auto& iteration : state)
    state.SetIterationTime(timing.samples.time_us.at(next++) / 1e6);
  const double samples_us = static_cast<double>(state.iterations()) * timing.time_us;
  state.SetBytesProcessed(std::llround(samples_us * timing.bandwidth_gb_s * 1e3));
  state.SetItemsProcessed(std::llround(samples_us * timing.elements_per_s / 1e6));
  if (!timing.held) state.SetLabel(on_gpu ? "unheld" : "cpu device");
  return kExitOk;
}

}  // namespace

int bench_command(const Options& options) {
  ConsoleEvents events;
  const Request request = make_request(options, events);
  initialise(options);
  catch_interrupts();
  Machine machine(request, events);
  const Environment& device = machine.environment();
  benchmark::AddCustomContext("kjudge_device",
                              fmt::format("{} ({})", device.device_name, device.device));
  benchmark::AddCustomContext("kjudge_timing_method", timing_method(device.device));
  benchmark::AddCustomContext("kjudge_seed", std::to_string(request.seed));

  BenchmarkRunner runner(request, machine, events);
  if (const std::optional<std::string>& error = runner.compile_error()) {
    notify(*error);
    return kExitNotAccepted;
  }
  int status = kExitOk;
  for (const Benchmark& one : runner.benchmarks()) {
    const auto body = [&](benchmark::State& state) {
      status = std::max(status, measure(state, runner, one, device.device == "cuda"));
    };
    // The library owns what it registers. NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks)
    benchmark::RegisterBenchmark(one.name.c_str(), body)
        ->UseManualTime()
        ->Unit(benchmark::kMicrosecond);
  }
  const size_t matched = benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  if (matched == 0)
    throw UsageError("no timed case was chosen; --benchmark_list_tests shows their names");
  return status;
}

}  // namespace kjudge
