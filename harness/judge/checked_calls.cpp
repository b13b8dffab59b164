#include "judge/checked_calls.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "checker/output_check.hpp"
#include "protocol/failure.hpp"
#include "record/statistics.hpp"
#include "support/shared_library.hpp"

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

}  // namespace

CheckedCalls::CheckedCalls(Device& device, Problem& problem, CaseBuffers& stage,
                           const Contestants& contestants, uint64_t seed, bool may_hold)
    : device_(device),
      problem_(problem),
      stage_(stage),
      contestants_(contestants),
      seed_(seed),
      held_(may_hold && device.asynchronous()) {}

Reading CheckedCalls::sample(Role role, std::optional<double> probe_after_us) {
  History& history = history_.at(static_cast<size_t>(role));
  latest_role_ = role;
  while (true) {
    SamplePlan plan;
    plan.probe_after_us = probe_after_us;
    // Cold code is never held: loading a kernel waits for the stream.
    if (held_ && history.host_us) plan.hold_us = hold_limit_us(*history.host_us);
    ++history.calls;
    const Reading reading = role == Role::kFloor ? call_floor(plan) : call_kernel(role, plan);
    if (!reading.hold_expired) {
      history.host_us = reading.host_us;
      return reading;
    }
    // The host's time now includes the wait, so it says nothing of how long to hold.
    if (++expired_holds_ > tolerated_expiries(submission_calls())) held_ = false;
  }
}

Reading CheckedCalls::call_floor(SamplePlan plan) {
  plan.name = "floor";
  plan.prepare = [&] { stage_.reset({}, kPoisons[0]); };
  plan.call = [&] { device_.run_floor(floor_variant_, stage_.inputs(), stage_.outputs()); };
  plan.capture = [] {};
  return device_.take_sample(plan);
}

Reading CheckedCalls::call_kernel(Role role, SamplePlan plan) {
  const bool submitted = role != Role::kBaseline;
  Callable& own = submitted ? contestants_.submission : contestants_.baseline;
  Callable& callable = role == Role::kRival ? *contestants_.rival : own;
  const int64_t call = history_.at(static_cast<size_t>(role)).calls;
  // Two that share a workspace each see only what they asked for.
  const Bytes workspace{(submitted ? stage_.submission_workspace() : stage_.judge_workspace()).data,
                        callable.workspace_bytes()};
  uint32_t poison = kPoisons.at(static_cast<size_t>(call - 1) % kPoisons.size());
  plan.name = submitted ? "kj_solve" : "baseline";
  plan.prepare = [&] { stage_.reset(workspace, poison); };
  plan.call = [&] { callable.call(); };
  // From either end in turn, so that late work cannot stay ahead of the capture.
  plan.capture = [&] { stage_.capture(callable.finish(), /*backwards=*/call % 2 == 0); };
  try {
    // A call's inputs depend on its number alone, so a replay finds them whatever the interleaving.
    const Role drawn_for = submitted ? Role::kSubmission : role;
    problem_.draw_inputs(
        mix(mix(seed_, static_cast<uint64_t>(drawn_for)), static_cast<uint64_t>(call)),
        stage_.originals());
    poison = callable.get_ready({stage_.inputs(), stage_.outputs(), workspace}, poison);
    const Reading reading = [&] {
      const FloatModeGuard guard;
      return device_.take_sample(plan);
    }();
    if (reading.pinned_cache) {
      throw Failure(Verdict::kRuleViolation,
                    "it left a persisting-L2 window on the stream, which would keep the next "
                    "call's data in the cache");
    }
    inspect(role, poison, call);
    return reading;
  } catch (const Failure& failure) {
    if (submitted || failure.verdict == Verdict::kSkipped ||
        failure.verdict == Verdict::kJudgeError)
      throw;
    throw Failure(Verdict::kJudgeError, fmt::format("the baseline failed: {}", failure.what()));
  }
}

void CheckedCalls::inspect(Role role, uint32_t poison, int64_t call) {
  const Check check = check_outputs(device_, problem_, stage_, poison, call);
  if (role == Role::kSubmission) {
    tally_.merge(check.tally);
    if (call == 1) allclose_ = check.tally.not_close == 0;
  }
  // A thread that was left running may not have written anything yet.
  constexpr std::chrono::milliseconds kGrace(2);
  if (check.failure && !device_.asynchronous()) std::this_thread::sleep_for(kGrace);
  // A broken rule is the deeper cause of a wrong answer, so it comes first.
  if (const auto trespass = stage_.find_trespass())
    throw Failure(Verdict::kRuleViolation, *trespass);
  if (check.failure) throw Failure(*check.failure);
}

void CheckedCalls::choose_floor() {
  constexpr int kSamples = 7;
  std::vector<std::vector<double>> times_us(static_cast<size_t>(device_.floor_variants()));
  for (int round = 0; round <= kSamples; ++round) {
    for (floor_variant_ = 0; floor_variant_ < device_.floor_variants(); ++floor_variant_) {
      if (round == 0) history_[static_cast<size_t>(Role::kFloor)].host_us.reset();
      const double time_us = sample(Role::kFloor).time_us;
      if (round > 0) times_us[static_cast<size_t>(floor_variant_)].push_back(time_us);
    }
  }
  const auto median = [](const std::vector<double>& samples) { return quantile(samples, 0.5); };
  floor_variant_ =
      static_cast<int>(std::ranges::min_element(times_us, {}, median) - times_us.begin());
}

Errors CheckedCalls::errors() const {
  return {submission_calls(), tally_.max_error,
          tally_.error_sum / static_cast<double>(std::max<int64_t>(tally_.compared, 1)),
          tally_.max_share_of_bound};
}

}  // namespace kjudge
