#include "checker/mismatch.hpp"
#include "helpers.hpp"
#include "judge/conclusion.hpp"
#include "judge/sanitize.hpp"
#include "judge/shrink.hpp"

namespace kjudge::testing {
namespace {

Result concluded(std::initializer_list<Verdict> verdicts, Words not_run = {}) {
  Result result;
  result.not_run = std::move(not_run);
  for (const Verdict verdict : verdicts) {
    CaseResult& one = result.cases.emplace_back();
    one.verdict = verdict;
    if (verdict == Verdict::kAccepted) one.timing = Timing{.speedup = 3, .speedup_ci = {3, 3}};
  }
  conclude(result);
  return result;
}

TEST(Conclusion, AcceptedNeedsOneAcceptedCaseAndNoFailure) {
  using enum Verdict;
  EXPECT_EQ(concluded({kAccepted, kSkipped}).verdict, kAccepted);
  EXPECT_DOUBLE_EQ(concluded({kAccepted, kSkipped}).speedup.value_or(0), 3);
  EXPECT_EQ(concluded({kSkipped}).verdict, kSkipped);
  EXPECT_EQ(concluded({kAccepted, kUnsupported}).verdict, kUnsupported);
  EXPECT_EQ(concluded({kTimeLimit, kWrongAnswer, kRuntimeError}).verdict, kWrongAnswer);
  EXPECT_EQ(concluded({kAccepted}, {"8x8"}).verdict, kSkipped);
  EXPECT_FALSE(concluded({kAccepted, kUnsupported}).speedup);
  EXPECT_FALSE(concluded({kAccepted}, {"8x8"}).speedup);
}

TEST(Mismatch, NamesThePlaceAndThePattern) {
  EXPECT_EQ(coordinates(23, {2, 3, 4}), (Shape{1, 2, 3}));
  EXPECT_EQ(
      find_pattern(
          {.wrong = 2, .unwritten = 2, .first_wrong = 22, .last_wrong = 23, .lowest_column = 2},
          {6, 4}),
      "only the tail is wrong: the last 2 elements; they were never written");
  EXPECT_EQ(
      find_pattern(
          {.wrong = 6, .not_finite = 1, .first_wrong = 3, .last_wrong = 23, .lowest_column = 3},
          {6, 4}),
      "only the tail of each row is wrong: its last 1 element; 1 was NaN or infinite where a "
      "number is expected");
  EXPECT_EQ(
      find_pattern({.wrong = 2, .first_wrong = 5, .last_wrong = 9, .lowest_column = 1}, {6, 4}),
      "");
}

TEST(Shrink, FindsTheSmallestValidShape) {
  const auto shrunk = [](const char* task, const Shape& shape,
                         const std::function<bool(const Shape&)>& fails) {
    return shrink_shape(find_task(task),
                        {.shape = shape, .params = default_params(find_task(task))},
                        [&](const Case& spec) { return fails(spec.shape); });
  };
  EXPECT_EQ(shrunk("elu_glu", {4096, 8190}, [](const Shape& shape) { return shape[1] > 1000; }),
            (Shape{1, 1002}));
  EXPECT_EQ(
      shrunk("channel_shuffle", {9, 64, 7, 7}, [](const Shape& shape) { return shape[0] > 1; }),
      (Shape{2, 4, 1, 1}));
  EXPECT_EQ(shrunk("elu_glu", {7, 30}, [](const Shape&) { return false; }), (Shape{7, 30}));
}

using OldSanitizer = InFolder;

TEST_F(OldSanitizer, GetsTheOptionThatItsHelpNames) {
  for (const std::string option : {"--kernel-regex-exclude", "--kernel-name-exclude"}) {
    write("sanitizer", "#!/bin/sh\necho ' " + option + " arg'\n");
    shell("chmod +x sanitizer");
    EXPECT_EQ(std::ranges::count(sanitizer_command(path("sanitizer"), "memcheck"), option), 1);
  }
}

TEST(Sanitizer, TheFirstReportIsKeptWithoutItsBacktrace) {
  EXPECT_EQ(
      first_report("========= COMPUTE-SANITIZER\nchatter\n========= ERROR SUMMARY: 0 errors\n"),
      "");
  EXPECT_EQ(first_report("========= COMPUTE-SANITIZER\n========= Invalid __global__ "
                         "read\n=========     at k in a.cu:3\n"
                         "=========     Saved host backtrace up to driver entry point\n=========   "
                         "  Host Frame: main\n"),
            "Invalid __global__ read\nat k in a.cu:3");
}

}  // namespace
}  // namespace kjudge::testing
