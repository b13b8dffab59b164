// The timing protocol: how many samples, in what order. docs/timing.md gives the reasons.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "judge/case_job.hpp"
#include "judge/checked_calls.hpp"

namespace kjudge {

/// Where samples come from: a case's calls, or a script in tests.
struct Sampler {
  std::function<Reading(Role role, bool probe_idle)> sample;
  std::function<bool()> held;
  std::function<double()> elapsed_s;
};

struct RoundKind {
  /// The worker times the floor too, and what its timer reads beyond the checker's is taken off the
  /// submission's samples.
  bool both_floors = false;
  /// Fewer rounds are taken, since each costs milliseconds.
  bool of_pytorch_on_gpu = false;
  /// The submission has tensors of its own on the GPU, and their placement widens the interval.
  bool places_tensors = false;
};

/// Interleaves the three roles until the speedup's interval is tight or the budget is spent.
Timing take_rounds(const Sampler& sampler, uint64_t seed, double timeout_s, RoundKind kind = {});

/// Adds the wall times, from a few interleaved samples of `roles`. For the submission or the
/// baseline, if it is not among them, the samples of its device time stand in.
void take_wall_rounds(const Sampler& sampler, std::vector<Role> roles, uint64_t seed,
                      Timing& timing, RoundKind kind = {});

/// Times a case whose kernels are warm. Throws Failure.
Timing time_case(CheckedCalls& calls, const OpenedCase& opened, const CaseJob& job, uint64_t seed);

/// Interleaves the new submission and the old, which takes the baseline's place in the result,
/// until `aim` is reached or the budget is spent. There is no floor.
Timing take_pairs(const Sampler& sampler, uint64_t seed, double timeout_s, const PairedTiming& aim);

/// As time_case, for a paired timing.
Timing time_pair(CheckedCalls& calls, uint64_t seed, double timeout_s, const PairedTiming& aim);

/// Throughput and bandwidth, from the time.
void add_rates(Timing& timing, const CaseLayout& layout);

/// What a reader should know before quoting the time.
std::vector<std::string> timing_warnings(const Timing& timing, bool on_gpu);

/// Results are comparable only if they were measured by the same method.
std::string timing_method(std::string_view device);

}  // namespace kjudge
