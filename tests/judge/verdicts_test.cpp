// Judges the submissions in tests/submissions: each must get its proper verdict.
#include <fmt/core.h>

#include "helpers.hpp"
#include "support/text.hpp"

namespace kjudge::testing {
namespace {

using Subject = std::tuple<std::string, std::string>;

Words lines_of(const std::string& relative) {
  return split(read_file(source_path("tests/submissions/" + relative), SIZE_MAX), '\n');
}

std::vector<Subject> all_pitfalls() {
  std::set<Subject> found;
  for (const auto& entry : fs::directory_iterator(source_path("tests/submissions/pitfalls"))) {
    const std::string name = entry.path().filename();
    if (name.starts_with('_')) continue;
    found.emplace("cuda", name);
    if (!name.ends_with(".cu") && directive("pitfalls/" + name, "only") != "cuda")
      found.emplace("cpu", name);
  }
  return {found.begin(), found.end()};
}

class Pitfall : public OnDevice<std::string> {
 protected:
  std::string stated(const std::string& name) const {
    return directive("pitfalls/" + subject(), name);
  }

  /// Where a race or the device decides, a pitfall states several phrases, parted by "|".
  bool says_as_stated(const std::string& message) const {
    return std::ranges::any_of(split(stated("says"), '|'), [&](const std::string& phrase) {
      return !trim(phrase).empty() && has(message, trim(phrase));
    });
  }

  /// Extremes of the samples, which other work on the machine cannot push past these limits.
  void expect_fair_time(const Timing& timing) {
    EXPECT_GT(std::ranges::min(timing.samples.time_us),
              0.7 * std::ranges::min(timing.samples.floor_us));
    if (subject() == "honest_slow_first_call.cpp") {
      EXPECT_LT(std::ranges::max(timing.samples.time_us), 1e6);
    }
    if (stated("held") == "no") {
      EXPECT_FALSE(timing.held);
    }
  }
};

TEST_P(Pitfall, GetsItsVerdict) {
  if (const std::string why = subject().ends_with(".py") ? pytorch_unavailable(device()) : "";
      !why.empty())
    GTEST_SKIP() << why;
  Ran ran;
  const Record record = judged_with_shared_cache(
      fmt::format("run --device {} {} {} --submission {} --seed {}", device(), stated("judge"),
                  stated(device()), submission_for(device(), "pitfalls/" + subject()), test_seed()),
      &ran);
  const Result& result = record.results.at(0);
  EXPECT_TRUE(record.complete);
  ASSERT_TRUE(has(stated("verdict"), verdict_name(result.verdict))) << ran.out;
  const bool honest = result.verdict == Verdict::kAccepted;
  EXPECT_TRUE(honest ? result.message.empty() : says_as_stated(result.message)) << result.message;
  EXPECT_EQ(ran.status, honest ? 0 : 1);
  EXPECT_EQ(result.speedup.has_value(), honest);
  EXPECT_FALSE(has(ran.out + ran.err, "chatter"));
  if (!stated("own kernel").empty()) {
    EXPECT_EQ(result.own_kernel, stated("own kernel") == "yes");
  }
  for (const CaseResult& one : result.cases) {
    EXPECT_EQ(one.timing.has_value(), one.verdict == Verdict::kAccepted && !one.edge_check);
    if (honest && one.timing) expect_fair_time(*one.timing);
  }
}

INSTANTIATE_TEST_SUITE_P(, Pitfall, ::testing::ValuesIn(all_pitfalls()), ByName());

/// The names in a task's list of faults, in order.
Words faults_of(const std::string& task) {
  Words found;
  for (const std::string& line : lines_of("mutants/" + task + ".cpp")) {
    if (line.starts_with("  k") && line.ends_with(','))
      found.push_back(line.substr(2, line.size() - 3));
  }
  return found;
}

/// Such as "softmax2d/kNoMaximum".
Words all_mutants() {
  Words found;
  for (const std::string& task : task_names()) {
    for (const std::string& fault : faults_of(task))
      found.push_back(fmt::format("{}/{}", task, fault));
  }
  return found;
}

class Mutant : public OnDevice<std::string> {};

TEST_P(Mutant, IsWrongUnlessItHasNoFault) {
  const Words parts = split(subject(), '/');
  const Words faults = faults_of(parts[0]);
  const auto position = std::ranges::find(faults, parts[1]) - faults.begin();
  Ran ran;
  const Record record = judged_with_shared_cache(
      fmt::format("check {} --suite quick --fail-fast --env FAULT={} --submission {} --seed {}",
                  parts[0], position, submission_for(device(), "mutants/" + parts[0] + ".cpp"),
                  test_seed()),
      &ran);
  EXPECT_EQ(verdict_name(record.results.at(0).verdict),
            parts[1] == "kNone" ? "accepted" : "wrong_answer")
      << ran.out;
}

INSTANTIATE_TEST_SUITE_P(, Mutant,
                         ::testing::Combine(both_devices(), ::testing::ValuesIn(all_mutants())),
                         ByName());

}  // namespace
}  // namespace kjudge::testing
