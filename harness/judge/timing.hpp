// The timing protocol: how many samples, in what order. docs/timing.md gives the reasons.
#pragma once

#include <functional>

#include "judge/checked_calls.hpp"

namespace kjudge {

/// Where samples come from: a trial, or a script in tests.
struct Sampler {
  std::function<Reading(Role role, bool probe_idle)> sample;
  std::function<bool()> held;
  std::function<double()> elapsed_s;
};

/// Interleaves the three roles until the speedup's interval is tight or the budget is spent.
Timing take_rounds(const Sampler& sampler, uint64_t seed, double timeout_s);

/// Times a case whose kernels are warm. Throws what the trial throws.
Timing time_case(CheckedCalls& trial, const Signature& signature, uint64_t seed, double timeout_s);

/// Interleaves the submission and its rival, which takes the baseline's place in the result, until
/// half their ratio's interval is the share `precision` or the budget is spent. There is no floor.
Timing take_duel(const Sampler& sampler, uint64_t seed, double timeout_s, double precision);

/// As time_case, for a duel.
Timing time_duel(CheckedCalls& trial, uint64_t seed, double timeout_s, double precision);

/// Throughput and bandwidth, from the time.
void add_rates(Timing& timing, const Signature& signature);

/// What a reader should know before quoting the time.
std::vector<std::string> timing_warnings(const Timing& timing, bool on_gpu);

/// Results are comparable only if they were measured by the same method.
std::string timing_method(std::string_view device);

}  // namespace kjudge
