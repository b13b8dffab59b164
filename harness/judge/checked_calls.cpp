#include "judge/checked_calls.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <iterator>
#include <thread>

#include "record/statistics.hpp"
#include "support/stopwatch.hpp"

namespace kjudge {
namespace {

/// A NaN, a huge number and its negative, in turn. No one value would do: fmaxf drops a NaN, and a
/// running maximum hides a negative start. As integers, all three are far from any count.
constexpr std::array<uint32_t, 3> kPoisons{0x7FA57FA5, 0x7B5A7B5A, 0xFB5AFB5A};

/// Long enough for the host to queue a sample, and short enough that a call which waits for the
/// stream loses little.
double hold_limit_us(double host_us) { return std::min(4 * host_us + 2000, 200000.0); }

/// A busy host lets the odd hold expire. A call that waits for the stream lets most of them.
int64_t tolerated_expiries(int64_t calls) { return 2 + calls / 20; }

Sample sample_from(Endpoint& host, const TakeSample& request) {
  std::optional<Sample> sample = host.ask(request).sample;
  const auto is_time = [](double time_us) { return std::isfinite(time_us) && time_us >= 0; };
  if (sample && !(is_time(sample->reading.time_us) && is_time(sample->reading.host_us)))
    sample.reset();
  return required(sample);
}

}  // namespace

CheckedCalls::CheckedCalls(const Endpoints& endpoints, const OpenedCase& opened, bool may_hold)
    : endpoints_(endpoints),
      held_(may_hold && endpoints.on_gpu),
      mirrored_(opened.layout.mirrored),
      floor_variants_(opened.floor_variants),
      clock_check_(opened.layout, endpoints.on_gpu) {}

Call CheckedCalls::next_call(Role role) {
  History& history = history_.at(static_cast<size_t>(role));
  latest_role_ = role;
  const uint32_t poison = kPoisons.at(static_cast<size_t>(history.calls) % kPoisons.size());
  return {role, ++history.calls, poison};
}

Reading CheckedCalls::sample(Role role, std::optional<double> probe_after_us) {
  History& history = history_.at(static_cast<size_t>(role));
  while (true) {
    TakeSample request{
        .call = next_call(role), .probe_after_us = probe_after_us, .floor_variant = floor_variant_};
    // Cold code is never held: loading a kernel waits for the stream.
    if (held_ && history.host_us) request.hold_us = hold_limit_us(*history.host_us);
    const Reading reading = take_sample(request).reading;
    if (!reading.hold_expired) {
      history.time_us = reading.time_us;
      history.host_us = reading.host_us;
      return reading;
    }
    // The host's time now includes the wait, so it says nothing of how long to hold.
    if (++expired_holds_ > tolerated_expiries(submission_calls())) held_ = false;
  }
}

Reading CheckedCalls::sample_wall(Role role) {
  return take_sample({.call = next_call(role), .measure = Measure::kWall}).reading;
}

KernelTrace CheckedCalls::trace() {
  return required(
      take_sample({.call = next_call(Role::kSubmission), .measure = Measure::kKernels}).trace);
}

std::optional<double> CheckedCalls::peak(const std::string& type) {
  return take_sample({.call = {.role = Role::kFloor}, .peak_of = type}).peak;
}

Sample CheckedCalls::take_sample(TakeSample request) {
  const Role role = request.call.role;
  const bool in_checker = role == Role::kBaseline || role == Role::kFloor || !has_worker();
  Endpoint& host = in_checker ? endpoints_.checker : *endpoints_.worker;
  // The worker is stopped while the checker times, so that its threads cannot slow the baseline.
  // The next message to it resumes it.
  if (in_checker && has_worker()) endpoints_.worker->pause();
  if (in_checker && role == Role::kWorkerFloor) request.call.role = Role::kFloor;
  return sample_in(host, std::move(request));
}

Sample CheckedCalls::sample_in(Endpoint& host, TakeSample request) {
  const Role role = request.call.role;
  if (role == Role::kFloor || role == Role::kWorkerFloor) return sample_from(host, request);
  try {
    return call_kernel(host, std::move(request));
  } catch (const Failure& failure) {
    const Verdict verdict = failure.report.verdict;
    if (role != Role::kBaseline || verdict == Verdict::kSkipped || verdict == Verdict::kJudgeError)
      throw;
    throw Failure(Verdict::kJudgeError, fmt::format("the baseline failed: {}", failure.what()));
  }
}

Sample CheckedCalls::call_kernel(Endpoint& host, TakeSample request) {
  Call returned = request.call;
  returned.poison = required(host.ask(GetReady{request.call}).poison);
  request.arguments = required(endpoints_.checker.ask(FillInputs{request.call}).arguments);
  const Stopwatch clock;
  Sample sample = sample_from(host, request);
  if (!request.probe_after_us && !mirrored_ && request.measure != Measure::kKernels)
    clock_check_.note(request, sample, clock.microseconds());
  if (sample.reading.pinned_cache) {
    throw Failure(Verdict::kRuleViolation,
                  "it left a persisting-L2 window on the stream, which would keep the next call's "
                  "data in the cache");
  }
  inspect(host, returned, sample);
  return sample;
}

void CheckedCalls::inspect(Endpoint& host, const Call& call, const Sample& sample) {
  const Checked checked =
      required(endpoints_.checker.ask(CheckOutputs{call, sample.shapes}).checked);
  warnings_.insert(checked.warnings.begin(), checked.warnings.end());
  lacked_room_ |= checked.lacked_room;
  if (call.role == Role::kSubmission) {
    tally_.merge(checked.tally);
    allocates_outputs_ = !sample.shapes.empty();
    if (call.number == 1) allclose_ = checked.tally.not_close == 0;
    if (checked.platform_passes)
      platform_passes_ = platform_passes_.value_or(true) && *checked.platform_passes;
  }
  // A thread that was left running may not have written anything yet.
  constexpr std::chrono::milliseconds kGrace(2);
  if (checked.failure && !on_gpu()) std::this_thread::sleep_for(kGrace);
  // A broken rule is the deeper cause of a wrong answer, so it comes first.
  if (!sample.shapes.empty() && &host == endpoints_.worker) host.ask(LookAgain());
  endpoints_.checker.ask(EndCall());
  if (checked.failure) throw Failure(*checked.failure);
}

OneCore CheckedCalls::share_one_core() const {
  if (!on_gpu() || !has_worker()) return OneCore({});
  std::vector<pid_t> ids = endpoints_.checker.process_ids();
  std::ranges::copy(endpoints_.worker->process_ids(), std::back_inserter(ids));
  return OneCore(ids);
}

void CheckedCalls::choose_floor() {
  constexpr int kSamples = 7;
  std::vector<std::vector<double>> times_us(static_cast<size_t>(floor_variants_));
  for (int round = 0; round <= kSamples; ++round) {
    for (floor_variant_ = 0; floor_variant_ < floor_variants_; ++floor_variant_) {
      if (round == 0) history_[static_cast<size_t>(Role::kFloor)].host_us.reset();
      const double time_us = sample(Role::kFloor).time_us;
      if (round > 0) times_us[static_cast<size_t>(floor_variant_)].push_back(time_us);
    }
  }
  const auto median = [](const std::vector<double>& samples) { return quantile(samples, 0.5); };
  floor_variant_ = std::ranges::min_element(times_us, {}, median) - times_us.begin();
  // The worker may not have run this variant yet.
  history_[static_cast<size_t>(Role::kWorkerFloor)].host_us.reset();
}

Errors CheckedCalls::errors() const {
  return {submission_calls(), tally_.max_error,
          tally_.error_sum / static_cast<double>(std::max<int64_t>(tally_.compared, 1)),
          tally_.max_share_of_bound};
}

}  // namespace kjudge
