// Plain samples of one kernel at a time, for a benchmark library that does its own statistics.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "run/runner.hpp"

namespace kjudge {

/// One role on one timed case.
struct Benchmark {
  std::string name;  ///< TASK/CASE/SUBMISSION
  Contender host;    ///< whose worker is there for the samples
  CaseJob job;
  Role role;
};

class BenchmarkRunner {
 public:
  /// Builds every submission.
  BenchmarkRunner(const Request& request, Machine& machine, Events& events);

  /// If one did not build, there are no benchmarks.
  const std::optional<std::string>& compile_error() const { return compile_error_; }
  const std::vector<Benchmark>& benchmarks() const { return benchmarks_; }

  /// The result's timing has `count` samples. Without a timing, its verdict says why.
  CaseResult take_samples(const Benchmark& benchmark, int64_t count);

 private:
  void add_problem(const Selection& selection);

  Runner runner_;
  std::optional<std::string> compile_error_;
  std::vector<Benchmark> benchmarks_;
  /// One worker at a time, so that no other holds the device's memory.
  std::optional<Supervisor> supervisor_;
  std::string serving_;
  uint64_t batches_ = 0;
};

}  // namespace kjudge
