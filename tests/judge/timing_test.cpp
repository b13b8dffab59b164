#include "judge/timing.hpp"

#include <random>

#include "helpers.hpp"
#include "judge/idle_watch.hpp"
#include "protocol/failure.hpp"
#include "report/compare/changes.hpp"

namespace kjudge::testing {
namespace {

TEST(Statistics, TheTrimmedMeanIgnoresOutliers) {
  const Estimate estimate = trimmed_mean({1000, 2, 3, 4, 5, 6, 7, 8, 9, -50});
  EXPECT_DOUBLE_EQ(estimate.value, 5.5);
  // The winsorised sample is 2, 2, 3, ..., 9, 9, whose squared deviations sum to 66.5.
  EXPECT_DOUBLE_EQ(estimate.standard_error, std::sqrt(66.5 / (8 * 7)));
}

TEST(Statistics, CriticalValuesMatchTheTables) {
  for (const auto& [freedom, value] :
       {std::pair{2.0, 4.303}, {5.0, 2.571}, {10.0, 2.228}, {30.0, 2.042}, {1e6, 1.96}}) {
    EXPECT_NEAR(critical_t(freedom), value, 0.004);
  }
  for (const auto& [freedom, value] :
       {std::pair{1.0, 636.619}, {4.0, 8.610}, {29.0, 3.659}, {30.0, 3.646}, {HUGE_VAL, 3.291}}) {
    EXPECT_NEAR(critical_t(freedom, 0.001), value, 0.002);
  }
}

TEST(Statistics, TheGeometricMeanCombinesMargins) {
  const std::array ratios{Ratio{2, {2 / 1.1, 2.2}}, Ratio{8, {8 / 1.1, 8.8}}};
  EXPECT_DOUBLE_EQ(geometric_mean(ratios).value, 4);
  EXPECT_DOUBLE_EQ(geometric_mean(ratios).interval[1], 4 * std::pow(1.1, std::sqrt(0.5)));
}

/// Kernels of 20, 40 and 17 µs, with skewed noise and the odd large delay.
struct Script {
  std::mt19937_64 random;
  double noise = 0.01;
  double sample_s = 0.001;
  size_t held_samples = SIZE_MAX;
  std::vector<Role> order;

  Timing run(RoundKind kind = {}) {
    const auto sample = [&](Role role, bool /*probe_idle*/) {
      order.push_back(role);
      Reading reading;
      reading.time_us = std::array{20.0, 40.0, 17.0}.at(static_cast<size_t>(role));
      reading.time_us *= (1 + noise * std::lognormal_distribution(0.0, 0.5)(random)) *
                         (random() % 50 == 0 ? 3 : 1);
      if (order.size() > held_samples) reading.time_us += 100;
      return reading;
    };
    return take_rounds({sample, [&] { return order.size() <= held_samples; },
                        [&] { return sample_s * static_cast<double>(order.size()); }},
                       random(), 30, kind);
  }
};

TEST(Timing, AnOffsetBetweenTheProcessesIsTakenOffAndLeavesItsDoubt) {
  std::mt19937_64 random(1);
  const auto sample = [&](Role role, bool /*probe_idle*/) {
    Reading reading;
    reading.time_us = std::normal_distribution(4.0, 0.01)(random);
    if (role == Role::kSubmission) reading.time_us += 0.24;
    if (role == Role::kWorkerFloor) reading.time_us += 0.2;
    return reading;
  };
  const Timing timing =
      take_rounds({sample, [] { return true; }, [] { return 0.0; }}, 1, 30, {.both_floors = true});
  EXPECT_NEAR(timing.time_us, 4.04, 0.01);
  EXPECT_GT(timing.speedup_ci[1], 1);
  EXPECT_LT(timing.speedup_ci[1], 1.02);
}

TEST(Timing, TheIntervalCoversTheTruthNineteenTimesInTwenty) {
  constexpr int kRuns = 1000;
  int covered = 0;
  for (uint64_t run = 0; run < kRuns; ++run) {
    const Timing timing = Script{std::mt19937_64(run), 0.02}.run();
    covered += timing.speedup_ci[0] <= 2 && timing.speedup_ci[1] >= 2 ? 1 : 0;
  }
  EXPECT_NEAR(covered, 0.95 * kRuns, 0.025 * kRuns);
}

TEST(Timing, SaysWhyItStopped) {
  const Timing quiet = Script{{}, 0.001}.run();
  EXPECT_EQ(quiet.stopped_by, "interval");
  EXPECT_NEAR(quiet.share_of_floor, 0.85, 0.005);
  EXPECT_EQ((Script{{}, 0.5}.run().stopped_by), "budget");
  const Timing slow = Script{{}, 0.01, 2.0}.run();
  EXPECT_EQ(slow.stopped_by, "budget");
  EXPECT_EQ(slow.samples.time_us.size(), 3);
}

TEST(Timing, APyTorchReferenceGetsSixtyRoundsUnlessTheyAreUnheld) {
  const auto rounds = [](size_t held_samples, RoundKind kind) {
    return Script{{}, 0.5, 0, held_samples}.run(kind).samples.time_us.size();
  };
  EXPECT_EQ(rounds(SIZE_MAX, {}), 400);
  EXPECT_EQ(rounds(SIZE_MAX, {.of_pytorch_on_gpu = true}), 60);
  EXPECT_EQ(rounds(0, {.of_pytorch_on_gpu = true}), 400);
}

TEST(Timing, TheIntervalOfAnEntryWithItsOwnTensorsCoversTheirPlacement) {
  std::mt19937_64 random(1);
  for (const auto& [time_us, moved_us, widest] :
       {std::tuple(30.0, 0.4, 1.05), {1000.0, 0.6, 1.002}}) {
    int covered = 0;
    for (int run = 0; run < 200; ++run) {
      std::array<double, 3> placed_us{};
      for (double& one : placed_us) one = std::normal_distribution(time_us, moved_us)(random);
      const auto sample = [&](Role role, bool /*probe_idle*/) {
        return Reading{.time_us = std::normal_distribution(placed_us.at(static_cast<size_t>(role)),
                                                           0.1)(random)};
      };
      const Timing timing = take_rounds({sample, [] { return true; }, [] { return 0.0; }}, 1, 30,
                                        {.places_tensors = true});
      covered += timing.speedup_ci[0] <= 1 && timing.speedup_ci[1] >= 1 ? 1 : 0;
      EXPECT_LT(timing.speedup_ci[1] / timing.speedup, widest);
      EXPECT_GE(timing.placement_error_us.value_or(0), moved_us * 0.99);
    }
    EXPECT_GE(covered, 180) << time_us;
  }
}

TEST(Timing, EachRoleLeadsSomeRounds) {
  Script script;
  script.run();
  std::set<Role> leaders;
  for (size_t i = 0; i < script.order.size(); i += 3) leaders.insert(script.order[i]);
  EXPECT_EQ(leaders.size(), 3);
}

TEST(Timing, HeldSamplesAreDroppedWhenTheHoldIsGivenUp) {
  const Timing timing = Script{{}, 0.01, 0.001, 40}.run();
  EXPECT_FALSE(timing.held);
  EXPECT_GT(std::ranges::min(timing.samples.baseline_us), 100);
  EXPECT_TRUE(has(timing_warnings(timing, true).at(0), "unheld"));
}

/// How often, in 400 paired timings of kernels with 2% noise on a machine that warms up, each
/// outcome came.
std::map<Outcome, int> paired_outcomes(double slowdown, double threshold) {
  std::map<Outcome, int> outcomes;
  std::mt19937_64 random(1);
  for (int run = 0; run < 400; ++run) {
    double calls = 0;
    const auto sample = [&](Role role, bool /*probe_idle*/) {
      Reading reading;
      reading.time_us = (role == Role::kOld ? 20 : 20 * slowdown) * (1 + ++calls * 1e-5) *
                        (1 + 0.03 * std::lognormal_distribution(0.0, 0.5)(random));
      return reading;
    };
    const Timing both = take_pairs({sample, [] { return true; }, [] { return 0; }}, random(), 30,
                                   {0.005, threshold});
    const TimeRatio ratio{
        log_ratio(trimmed_mean(both.samples.time_us), trimmed_mean(both.samples.baseline_us))};
    ++outcomes[decide(ratio, threshold, kAlpha)];
  }
  return outcomes;
}

TEST(PairedTiming, RarelyRaisesAFalseAlarmAndCatchesTwoPercent) {
  EXPECT_GE(paired_outcomes(1, 0.01)[Outcome::kSame], 398);
  std::map<Outcome, int> with_no_threshold = paired_outcomes(1, 0);
  EXPECT_NEAR(with_no_threshold[Outcome::kFaster] + with_no_threshold[Outcome::kSlower], 20, 12);
  EXPECT_GE(paired_outcomes(1.02, 0.01)[Outcome::kSlower], 396);
}

TEST(PairedTiming, RarelyCallsAChangeOfTheThresholdsSizeTheSame) {
  EXPECT_LE(paired_outcomes(1.01, 0.01)[Outcome::kSame], 24);
}

TEST(IdleWatch, WorkOnTheGpuIsAViolationButACostlyWaitIsNot) {
  const auto conclude = [](double wait_cost_us, double busy_us) {
    std::mt19937_64 random(test_seed());
    IdleWatch([&](Role role, double after_us) {
      const double noise_us = std::uniform_real_distribution(1.0, 3.0)(random);
      return noise_us +
             (role == Role::kWorkerFloor ? 0 : wait_cost_us + std::max(busy_us - after_us, 0.0));
    }).conclude();
  };
  EXPECT_NO_THROW(conclude(0, 0));
  EXPECT_NO_THROW(conclude(8, 0));
  EXPECT_NO_THROW(conclude(27, 0));
  EXPECT_THROW(conclude(0, 10), Failure);
  EXPECT_THROW(conclude(27, 100), Failure);
}

TEST(Timing, APeriodicCostThatTrimmingHidesIsFlagged) {
  Timing timing = Script{{}, 0.001}.run();
  EXPECT_TRUE(timing_warnings(timing, true).empty());
  for (size_t i = 0; i < timing.samples.time_us.size(); i += 12) timing.samples.time_us[i] *= 30;
  EXPECT_TRUE(has(timing_warnings(timing, true).at(0), "far longer"));
}

TEST(Timing, ATimeWellUnderTheFloorIsFlagged) {
  Timing timing{.time_us = 10,
                .baseline_us = 20,
                .floor_us = 17,
                .speedup = 2,
                .speedup_ci = {2, 2},
                .share_of_floor = 1.7,
                .held = true};
  EXPECT_TRUE(has(timing_warnings(timing, true).at(0), "under the floor"));
  timing.share_of_floor = 1.02;
  EXPECT_TRUE(timing_warnings(timing, true).empty());
}

}  // namespace
}  // namespace kjudge::testing
