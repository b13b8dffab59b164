// What the parent makes of its processes' reports.
#include "helpers.hpp"
#include "judge/clock_check.hpp"
#include "judge/conclusion.hpp"

namespace kjudge::testing {
namespace {

/// After ten rounds in which the baseline has 200 µs of overhead.
std::optional<double> hidden_us(const std::function<double(int round)>& overhead_us) {
  ClockCheck check({}, /*on_gpu=*/true);
  for (int round = 0; round < 10; ++round) {
    check.note({.call = {Role::kBaseline}}, {{.time_us = 5000}}, 5200);
    check.note({.call = {Role::kSubmission}}, {{.time_us = 10}}, 10 + overhead_us(round));
  }
  return check.hidden_us();
}

TEST(ClockCheck, FindsTimeThatEveryCallHidesButNotABusyHost) {
  EXPECT_EQ(hidden_us([](int) { return 4200; }), 4000);
  EXPECT_EQ(hidden_us([](int) { return 500; }), std::nullopt);
  EXPECT_EQ(hidden_us([](int round) { return round < 3 ? 200 : 50000; }), std::nullopt);
}

Result weighed(const std::vector<Probes>& cases) {
  Result result{.verdict = Verdict::kAccepted, .speedup = 2};
  weigh_probes(cases, result);
  return result;
}

TEST(Probes, CountOnlyIfTheyPassOnEveryCase) {
  const Probes right{{"zeros"}, {"zeros"}};
  const Probes wrong{{"zeros"}, {}};
  EXPECT_EQ(weighed({wrong, {}}).speedup, 2);
  EXPECT_TRUE(is_weak(weighed({right, right})));
  EXPECT_FALSE(weighed({right, right}).speedup);
  EXPECT_EQ(weighed({right, wrong}).verdict, Verdict::kJudgeError);
}

}  // namespace
}  // namespace kjudge::testing
