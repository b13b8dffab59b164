// Our own kernels, baselines and starters, judged as anyone's would be.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

#include "helpers.hpp"
#include "tasks/case.hpp"

namespace kjudge::testing {
namespace {

/// Sizes of every magnitude, with random parameters and any distribution within the contract.
std::string random_config(const Task& task, int cases, double most_bits) {
  std::mt19937_64 random(test_seed());
  const auto pick = [&](const Words& choices) { return choices[random() % choices.size()]; };
  Words entries;
  while (std::ssize(entries) < cases) {
    Shape shape(task.min_rank +
                random() % (std::min<size_t>(task.max_rank, 4) - task.min_rank + 1));
    double bits_left = most_bits;
    for (int64_t& size : shape) {
      const double bits = std::uniform_real_distribution(0.0, bits_left)(random);
      size = static_cast<int64_t>(std::exp2(bits));
      bits_left -= bits;
    }
    std::ranges::shuffle(shape, random);
    std::string params;
    if (task.name == "elu_glu") {
      shape.back() *= 2;
      params = "\"alpha\": " + pick({"1", "0.1", "-3", "0"});
    } else if (task.name == "channel_shuffle") {
      const auto groups = static_cast<int64_t>(1 + random() % 5);
      shape[1] = divide_up(shape[1], groups) * groups;
      params = fmt::format("\"groups\": {}", groups);
    } else if (task.name == "pairwise_distance") {
      params = fmt::format(R"("p": "{}", "eps": {})", pick({"1", "2", "2", "2.5", "inf"}),
                           pick({"1e-6", "0", "0.1"}));
    } else if (task.name == "robust_scale_gate") {
      params = "\"eps\": " + pick({"1e-5", "1"});
    }
    const auto distribution = static_cast<Distribution>(random() % kDistributionNames.size());
    if (std::ranges::count(task.outside_contract, distribution) != 0) continue;
    entries.push_back(fmt::format(R"({{"shape": [{}], "params": {{{}}}, "distribution": "{}"}})",
                                  fmt::join(shape, ", "), params, distribution_name(distribution)));
  }
  return fmt::format(R"({{"task": "{}", "checks": [{}]}})", task.name, fmt::join(entries, ",\n"));
}

class Kernels : public OnDevice<std::string> {
 protected:
  void expect_all_accepted(const std::string& arguments) {
    Ran ran;
    const Record record = judged(fmt::format("check {} --device {} --seed {} {}", subject(),
                                             device(), test_seed(), arguments),
                                 &ran);
    EXPECT_EQ(ran.status, 0);
    ASSERT_FALSE(record.results.empty());
    for (const Result& result : record.results) {
      EXPECT_EQ(result.verdict, Verdict::kAccepted)
          << result.submission.name << ": " << result.message;
      for (const CaseResult& one : result.cases) {
        EXPECT_EQ(one.verdict, Verdict::kAccepted) << one.message << "\n" << one.replay;
      }
    }
  }
};

TEST_P(Kernels, PassTheEdgeChecks) {
  expect_all_accepted("--submission optimized --submission baseline");
}

TEST_P(Kernels, AreRightOnRandomCases) {
  const bool on_gpu = device() == "cuda";
  write("random.json", random_config(find_task(subject()), on_gpu ? 300 : 60, on_gpu ? 23 : 18));
  expect_all_accepted("--config random.json");
}

TEST_P(Kernels, TheStarterIsAccepted) {
  const std::string file = device() == "cuda" ? "mine.cu" : "mine.cpp";
  ASSERT_EQ(kjudge(fmt::format("new {} {}", subject(), file)).status, 0);
  for (const Parameter& parameter : find_task(subject()).parameters)
    EXPECT_TRUE(has(read(file), "is " + parameter.name));
  expect_all_accepted("--submission " + file);
}

INSTANTIATE_TEST_SUITE_P(, Kernels,
                         ::testing::Combine(both_devices(), ::testing::ValuesIn(task_names())),
                         ByName());

}  // namespace
}  // namespace kjudge::testing
