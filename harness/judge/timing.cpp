#include "judge/timing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>

#include "judge/idle_watch.hpp"
#include "judge/roofline.hpp"
#include "record/statistics.hpp"
#include "support/stopwatch.hpp"

namespace kjudge {
namespace {

struct Protocol {
  std::vector<Role> roles;
  double tight_share;  ///< half the interval's width at which more samples would change no decision
  double budget_s;
  size_t most_rounds;
  size_t most_held_rounds = SIZE_MAX;  ///< unheld samples scatter far more
  double threshold = 0;                ///< the change that a comparison looks for
};

/// With fewer, the spread is too uncertain to stop on, and a rare wrong answer too likely missed.
constexpr size_t kUsualLeastRounds = 30;
/// Slow kernels get fewer rounds, and so a wide interval, in place of a time limit.
constexpr size_t kLeastRounds = 3;
constexpr double kSlowBudgetS = 3;
constexpr int kOneInProbed = 8;

Ratio speedup_of(const Samples& samples) {
  return ratio_of(trimmed_mean(samples.baseline_us), trimmed_mean(samples.time_us));
}

/// How much the trimming took off the mean. The one slowest sample may be the machine's doing.
double trimmed_away(std::vector<double> samples) {
  if (samples.size() < kUsualLeastRounds) return 1;
  samples.erase(std::ranges::max_element(samples));
  return std::reduce(samples.begin(), samples.end()) / static_cast<double>(samples.size()) /
         trimmed_mean(samples).value;
}

/// Why to stop, or "".
std::string stop_reason(const Protocol& protocol, const Timing& timing, double elapsed_s,
                        double timeout_s) {
  const Samples& samples = timing.samples;
  const size_t rounds = samples.time_us.size();
  if (rounds < kUsualLeastRounds) {
    const bool slow = rounds >= kLeastRounds && elapsed_s > std::min(kSlowBudgetS, timeout_s / 4);
    return slow ? "budget" : "";
  }
  // Looking after every round would stop on lucky streaks, and narrow the interval unduly.
  if (rounds % 10 == 0 && speedup_of(samples).half_width() <= protocol.tight_share)
    return "interval";
  const bool spent = elapsed_s > std::min(protocol.budget_s, timeout_s / 4);
  const bool enough = timing.held && rounds >= protocol.most_held_rounds;
  return spent || enough || rounds >= protocol.most_rounds ? "budget" : "";
}

/// Whether the ratio is within the threshold and its interval is not, so that it decides nothing.
bool is_undecided(const Ratio& ratio, double threshold) {
  const double change = std::abs(std::log(ratio.value));
  return change <= std::log1p(threshold) &&
         change + std::log1p(ratio.half_width()) > std::log1p(threshold);
}

/// Two processes on one GPU may read the same kernel a few tenths of a microsecond apart. The floor
/// runs in both on the same memory, so its difference is that offset.
void remove_process_offset(const std::vector<double>& worker_floor_us, Timing& timing) {
  /// A submission could slow the floor in its own process, and gains no more than this by it.
  constexpr double kMostOffsetUs = 0.5;
  /// The offset is another kernel's. On an H100, a kernel still reads about one step of the event
  /// timer apart from itself, however many the samples.
  constexpr double kLeftOverUs = 0.032;
  Samples& samples = timing.samples;
  const Estimate in_worker = trimmed_mean(worker_floor_us);
  const Estimate in_checker = trimmed_mean(samples.floor_us);
  const double most_us = std::min(kMostOffsetUs, std::ranges::min(samples.time_us) / 4);
  const double offset_us =
      std::round(std::clamp(in_worker.value - in_checker.value, -most_us, most_us) * 1e3) / 1e3;
  for (double& time_us : samples.time_us) time_us = std::round((time_us - offset_us) * 1e3) / 1e3;
  timing.process_offset_us = offset_us;

  Estimate time = trimmed_mean(samples.time_us);
  const double offset_error_us =
      std::hypot(in_worker.standard_error, in_checker.standard_error, kLeftOverUs);
  time.standard_error = std::hypot(time.standard_error, offset_error_us);
  const Ratio speedup = ratio_of(trimmed_mean(samples.baseline_us), time);
  timing.time_us = time.value;
  timing.speedup = speedup.value;
  timing.speedup_ci = speedup.interval;
}

/// Where a process's tensors and kernels lie in memory moves all of its samples alike, so no number
/// of them shows that. On an H200 it moves a short PyTorch model by about 1.5%, and a long one by
/// little more in microseconds.
void allow_for_placement(Timing& timing) {
  constexpr double kShare = 0.015;
  constexpr double kMostUs = 0.6;
  const auto share_of = [&](double time_us) { return std::min(kShare, kMostUs / time_us); };
  const double placement =
      critical_t(HUGE_VAL) * std::hypot(share_of(timing.time_us), share_of(timing.baseline_us));
  const double margin = std::hypot(std::log(timing.speedup_ci[1] / timing.speedup), placement);
  timing.speedup_ci = with_margin(timing.speedup, margin).interval;
  timing.placement_error_us = share_of(timing.time_us) * timing.time_us;
}

Timing follow(Protocol protocol, const Sampler& sampler, uint64_t seed, double timeout_s) {
  std::mt19937_64 random(seed);
  Timing timing;
  timing.held = sampler.held();
  Samples& samples = timing.samples;
  std::vector<double> worker_floor_us;
  const std::array<std::vector<double>*, kRoles> lists{&samples.time_us, &samples.baseline_us,
                                                       &samples.floor_us, &samples.baseline_us,
                                                       &worker_floor_us};
  std::vector<double> host_us;
  while (timing.stopped_by.empty()) {
    std::ranges::shuffle(protocol.roles, random);
    const bool probe_idle = random() % kOneInProbed == 0;
    for (const Role role : protocol.roles) {
      const Reading reading = sampler.sample(role, probe_idle);
      lists.at(static_cast<size_t>(role))->push_back(reading.time_us);
      if (role == Role::kSubmission) host_us.push_back(reading.host_us);
    }
    if (timing.held != sampler.held()) {  // held and unheld samples must not mix
      timing.held = false;
      samples = {};
      host_us.clear();
      worker_floor_us.clear();
    }
    timing.stopped_by = stop_reason(protocol, timing, sampler.elapsed_s(), timeout_s);
    // One more look only: stopping as soon as the interval fits would favour "same".
    if (timing.stopped_by == "interval" &&
        is_undecided(speedup_of(samples), std::exchange(protocol.threshold, 0))) {
      protocol.tight_share /= 2;
      timing.stopped_by.clear();
    }
  }
  timing.time_us = trimmed_mean(samples.time_us).value;
  timing.baseline_us = trimmed_mean(samples.baseline_us).value;
  timing.host_us = trimmed_mean(host_us).value;
  const Ratio speedup = speedup_of(samples);
  timing.speedup = speedup.value;
  timing.speedup_ci = speedup.interval;
  if (!worker_floor_us.empty() && timing.held) remove_process_offset(worker_floor_us, timing);
  return timing;
}

/// To the nanosecond, which is finer than any clock here, and at least one so that ratios exist.
Reading rounded(Reading reading) {
  reading.time_us = std::max(std::round(reading.time_us * 1e3), 1.0) / 1e3;
  return reading;
}

void check_reported_times(CheckedCalls& calls, const Timing& timing) {
  // A slow kernel has had few rounds, and a busy host may have delayed them all.
  constexpr double kConfirmingS = 2;
  for (const Stopwatch clock; calls.clock_check().hidden_us() && clock.seconds() < kConfirmingS;) {
    calls.sample(Role::kBaseline);
    calls.sample(Role::kSubmission);
  }
  if (const std::optional<double> hidden_us = calls.clock_check().hidden_us()) {
    throw Failure(Verdict::kRuleViolation,
                  fmt::format("its worker reports {:.1f} µs a call, but by the judge's clock each "
                              "takes about {:.0f} µs longer; do all the work inside the call",
                              timing.time_us, *hidden_us));
  }
}

/// Those whose wall time their device time does not already give. The cpu device times by the wall.
std::vector<Role> roles_with_latency(const CheckedCalls& calls, const Timing& timing) {
  /// Starting and awaiting a call this long takes under a thousandth of its time.
  constexpr double kLongCallUs = 20000;
  constexpr double kNegligibleHostShare = 0.01;
  std::vector<Role> roles;
  for (const auto& [role, time_us] :
       {std::pair(Role::kSubmission, timing.time_us), {Role::kBaseline, timing.baseline_us}}) {
    const bool hides_host_time =
        timing.held && calls.latest_host_us(role) > kNegligibleHostShare * time_us;
    if (calls.on_gpu() && (time_us < kLongCallUs || hides_host_time)) roles.push_back(role);
  }
  return roles;
}

}  // namespace

void take_wall_rounds(const Sampler& sampler, std::vector<Role> roles, uint64_t seed,
                      Timing& timing, RoundKind kind) {
  /// From ten on, the trimmed mean drops a sample that the host delayed.
  constexpr size_t kRoundsBetweenLooks = 10;
  const size_t most_rounds = kind.of_pytorch_on_gpu ? 20 : 30;
  constexpr double kTightShare = 0.03;
  constexpr double kBudgetS = 0.12;
  Samples wall = timing.samples;
  const auto list_of = [&](Role role) -> std::vector<double>& {
    return role == Role::kSubmission ? wall.time_us : wall.baseline_us;
  };
  for (const Role role : roles) list_of(role).clear();
  std::mt19937_64 random(seed);
  for (size_t rounds = 1; !roles.empty() && rounds <= most_rounds; ++rounds) {
    std::ranges::shuffle(roles, random);
    for (const Role role : roles) list_of(role).push_back(sampler.sample(role, false).time_us);
    if (rounds >= kLeastRounds && sampler.elapsed_s() > kBudgetS) break;
    if (rounds % kRoundsBetweenLooks == 0 && speedup_of(wall).half_width() <= kTightShare) break;
  }
  timing.wall_us = trimmed_mean(wall.time_us).value;
  timing.baseline_wall_us = trimmed_mean(wall.baseline_us).value;
  const Ratio speedup = speedup_of(wall);
  timing.wall_speedup = speedup.value;
  timing.wall_speedup_ci = speedup.interval;
}

Timing take_rounds(const Sampler& sampler, uint64_t seed, double timeout_s, RoundKind kind) {
  Protocol protocol{.roles = {Role::kSubmission, Role::kBaseline, Role::kFloor},
                    .tight_share = 0.003,
                    .budget_s = 0.6,
                    .most_rounds = 400};
  if (kind.of_pytorch_on_gpu) protocol.most_held_rounds = 60;
  if (kind.both_floors) protocol.roles.push_back(Role::kWorkerFloor);
  Timing timing = follow(std::move(protocol), sampler, seed, timeout_s);
  if (kind.places_tensors) allow_for_placement(timing);
  timing.floor_us = trimmed_mean(timing.samples.floor_us).value;
  timing.share_of_floor = timing.floor_us / timing.time_us;
  return timing;
}

Timing take_pairs(const Sampler& sampler, uint64_t seed, double timeout_s,
                  const PairedTiming& aim) {
  const Protocol protocol{.roles = {Role::kSubmission, Role::kOld},
                          .tight_share = aim.precision,
                          .budget_s = 1.5,
                          .most_rounds = 2000,
                          .threshold = aim.threshold};
  return follow(protocol, sampler, seed, timeout_s);
}

Timing time_pair(CheckedCalls& calls, uint64_t seed, double timeout_s, const PairedTiming& aim) {
  const OneCore core = calls.share_one_core();
  const Stopwatch clock;
  return take_pairs({[&](Role role, bool /*probe_idle*/) { return rounded(calls.sample(role)); },
                     [&] { return calls.held(); }, [&] { return clock.seconds(); }},
                    seed, timeout_s, aim);
}

Timing time_case(CheckedCalls& calls, const OpenedCase& opened, const CaseJob& job, uint64_t seed) {
  /// Beyond this, the offset between two processes is less than the interval's width.
  constexpr double kShortKernelUs = 150;
  const OneCore core = calls.share_one_core();
  calls.choose_floor();
  const RoundKind kind{
      .both_floors = calls.held() && calls.has_worker() && calls.latest_time_us() < kShortKernelUs,
      .of_pytorch_on_gpu = calls.on_gpu() && job.problem->checks_in_python(),
      .places_tensors = calls.on_gpu() && calls.allocates_outputs()};
  if (kind.both_floors) calls.sample(Role::kWorkerFloor);  // cold, and so no sample
  IdleWatch watch(calls);
  const Stopwatch clock;
  const auto sample = [&](Role role, bool probe_idle) {
    const Reading reading = calls.sample(role, probe_idle ? std::optional(0.0) : std::nullopt);
    watch.note(role, reading);
    return rounded(reading);
  };
  Timing timing =
      take_rounds({sample, [&] { return calls.held(); }, [&] { return clock.seconds(); }}, seed,
                  job.timeout_s, kind);
  const double round_s = clock.seconds() / static_cast<double>(timing.samples.time_us.size());
  watch.conclude();

  // A case that would run out of its time goes without wall times.
  const std::vector<Role> roles = roles_with_latency(calls, timing);
  if (roles.empty() || kLeastRounds * round_s < job.timeout_s / 4) {
    const Stopwatch wall_clock;
    take_wall_rounds(
        {.sample = [&](Role role, bool /*probe_idle*/) { return rounded(calls.sample_wall(role)); },
         .elapsed_s = [&] { return wall_clock.seconds(); }},
        roles, seed, timing, kind);
  }
  check_reported_times(calls, timing);
  add_rates(timing, opened.layout);
  // Last, since measuring the peak heats the GPU.
  if (const std::optional<Arithmetic>& arithmetic = opened.arithmetic) {
    add_roofline(timing, *arithmetic, opened.layout.moved_bytes(), calls.on_gpu(),
                 [&] { return calls.peak(arithmetic->type); });
  }
  return timing;
}

void add_rates(Timing& timing, const CaseLayout& layout) {
  timing.elements_per_s = static_cast<double>(layout.items()) / timing.time_us * 1e6;
  timing.bandwidth_gb_s = static_cast<double>(layout.moved_bytes()) / timing.time_us / 1e3;
}

std::vector<std::string> timing_warnings(const Timing& timing, bool on_gpu) {
  constexpr double kWellUnderFloor = 1.25;
  constexpr double kUneven = 1.25;
  constexpr double kWideShare = 0.1;
  constexpr double kSlowHostUs = 200;
  /// On the host, shorter times than this are decided by which cache holds the data.
  constexpr double kLeastHostFloorUs = 1000;
  std::vector<std::string> warnings;
  // A problem that need not read all its inputs has its baseline under the floor too.
  if (timing.share_of_floor > kWellUnderFloor && timing.baseline_us >= timing.floor_us &&
      (on_gpu || timing.floor_us > kLeastHostFloorUs)) {
    warnings.emplace_back(
        "the time is well under the floor; read the source for work outside the timer before you "
        "quote it");
  }
  if (trimmed_away(timing.samples.time_us) > kUneven * trimmed_away(timing.samples.baseline_us)) {
    warnings.emplace_back(
        "a few calls take far longer than the rest, and the trimmed mean leaves them out");
  }
  if (on_gpu && !timing.held) {
    warnings.emplace_back(
        "the call waits for the GPU, so all three times were taken unheld and include launch "
        "latency");
  }
  if (timing.held && timing.host_us > std::max(kSlowHostUs, timing.time_us)) {
    warnings.emplace_back(
        "the call takes longer on the host than on the GPU; the time leaves that out, and host_us "
        "in the record gives it");
  }
  if (timing.speedup_ci[1] / timing.speedup - 1 > kWideShare) {
    warnings.emplace_back("the samples vary widely; stop other work on this machine and run again");
  }
  return warnings;
}

std::string timing_method(std::string_view device) {
  return device == "cuda" ? "cuda_events_cold_l2" : "host_clock_warm_cache";
}

}  // namespace kjudge
