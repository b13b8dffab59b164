// Our own kernels, baselines and starters, judged as anyone's would be.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

#include "helpers.hpp"
#include "problem/case.hpp"
#include "support/text.hpp"

namespace kjudge::testing {
namespace {

/// Sizes of every magnitude, with any dtype, random parameters and any distribution within the
/// contract.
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
      const auto groups = static_cast<int64_t>(
          1 + random() % (random() % 2 == 0 ? 5 : static_cast<uint64_t>(shape[1])));
      shape[1] = divide_up(shape[1], groups) * groups;
      params = fmt::format("\"groups\": {}", groups);
    } else if (task.name == "softmax2d") {
      shape[1] = 1 + (shape[1] - 1) % 30011;  // the baseline gives each column one thread
    } else if (task.name == "pairwise_distance") {
      params = fmt::format(R"("p": "{}", "eps": {})", pick({"1", "2", "2", "2.5", "inf"}),
                           pick({"1e-6", "0", "0.1"}));
    } else if (task.name == "robust_scale_gate") {
      params = "\"eps\": " + pick({"1e-5", "1"});
    }
    const auto distribution = static_cast<Distribution>(random() % kDistributionNames.size());
    if (std::ranges::count(task.outside_contract, distribution) != 0) continue;
    entries.push_back(
        fmt::format(R"({{"shape": [{}], "params": {{{}}}, "distribution": "{}", "dtype": "{}"}})",
                    fmt::join(shape, ", "), params, distribution_name(distribution),
                    pick({"float32", "float32", "float16", "bfloat16"})));
  }
  return fmt::format(R"({{"task": "{}", "checks": [{}]}})", task.name, fmt::join(entries, ",\n"));
}

/// For building a kernel of ours as a submission, inside a wrapper or not.
std::string flags(const std::string& more) {
  return " --flags " +
         shell_quote(fmt::format("-I{} -I{} {}", shell_quote(source_path("").string()),
                                 shell_quote(source_path("kernels").string()), more));
}

std::string kernel_flag(const std::string& file) { return "'-DKERNEL=\"" + file + "\"'"; }

class Judged : public OnDevice<std::string> {
 protected:
  void expect_accepted(const std::string& task, const std::string& arguments) {
    Ran ran;
    const Record record = judged_with_shared_cache(
        fmt::format("check {} --device {} --seed {} {}", task, device(), test_seed(), arguments),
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

class Kernels : public Judged {
 protected:
  void expect_all_accepted(const std::string& arguments) { expect_accepted(subject(), arguments); }
};

TEST_P(Kernels, PassTheEdgeChecks) {
  expect_all_accepted("--submission optimized --submission baseline");
}

#ifdef KJUDGE_SANITIZE
constexpr int kCpuCases = 20;
#else
constexpr int kCpuCases = 60;
#endif

TEST_P(Kernels, AreRightOnRandomCases) {
  const bool on_gpu = device() == "cuda";
  write("random.json",
        random_config(find_task(subject()), on_gpu ? 300 : kCpuCases, on_gpu ? 23 : 18));
  expect_all_accepted("--config random.json");
}

TEST_P(Kernels, TheStarterIsAccepted) {
  const std::string file = device() == "cuda" ? "mine.cu" : "mine.cpp";
  ASSERT_EQ(kjudge(fmt::format("new {} {}", subject(), file)).status, 0);
  for (const Parameter& parameter : find_task(subject()).parameters)
    EXPECT_TRUE(has(read(file), "is " + parameter.name));
  expect_all_accepted("--submission " + file);
}

TEST_P(Kernels, PassTheEdgeChecksInHalves) {
  for (const std::string dtype : {"float16", "bfloat16"})
    expect_all_accepted("--submission optimized --submission baseline --suite quick --dtype " +
                        dtype);
}

/// This is the halves' calibration from above.
TEST_P(Kernels, MayNotLoseThreeBitsOfAHalf) {
  const std::string baseline =
      fmt::format("baselines/{}/{}.{}", device(), subject(), device() == "cuda" ? "cu" : "cpp");
  for (const std::string dtype : {"float16", "bfloat16"}) {
    const Record record = judged_with_shared_cache(fmt::format(
        "check {} --suite quick --fail-fast --seed {} --dtype {} --submission {}{}", subject(),
        test_seed(), dtype, submission_for(device(), "wrappers/loses_three_bits.cpp"),
        flags(kernel_flag(baseline))));
    EXPECT_EQ(verdicts(record), Words{"wrong_answer"}) << dtype << record.results.at(0).message;
  }
}

INSTANTIATE_TEST_SUITE_P(, Kernels,
                         ::testing::Combine(both_devices(), ::testing::ValuesIn(task_names())),
                         ByName());

class Halves : public InFolder {};

TEST_F(Halves, ACaseThatOnlyOverflowsIsNotTimed) {
  const std::string command = "run pairwise_distance --device cpu --shape 2x200000 --param p=1";
  const CaseResult overflowed = judged(command + " --dtype half").results.at(0).cases.at(0);
  EXPECT_EQ(overflowed.verdict, Verdict::kSkipped);
  EXPECT_TRUE(has(overflowed.message, "too large for the dtype"));
  EXPECT_EQ(verdicts(judged(command + " --dtype bf16")), Words{"accepted"});
}

class GpuKernels : public Kernels {
 protected:
  std::string kernel() const { return "kernels/cuda/" + subject() + ".cu"; }
};

TEST_P(GpuKernels, GiveTheSameBitsOnEveryRun) {
  write("random.json", random_config(find_task(subject()), 40, 22));
  const std::string repeating = " --submission " +
                                submission_for(device(), "wrappers/repeats_itself.cu") +
                                flags(kernel_flag(kernel()));
  expect_all_accepted("--config random.json" + repeating);
  if (subject() == "robust_scale_gate") expect_all_accepted("--shape 13500001" + repeating);
}

TEST_P(GpuKernels, AreCleanUnderTheSanitizer) {
  if (shell("command -v compute-sanitizer").status != 0) GTEST_SKIP() << "no compute-sanitizer";
  write("random.json", random_config(find_task(subject()), 60, 20));
  expect_all_accepted("--config random.json --sanitize");
}

/// The driver compiles the oldest GPU's code for the one at hand.
TEST_P(GpuKernels, AreRightOnAnOlderGpusPaths) {
  write("random.json", random_config(find_task(subject()), 200, 23));
  const std::string file = subject() == "softmax2d"
                               ? submission_for(device(), "wrappers/softmax_on_a_small_chip.cu")
                               : shell_quote(source_path(kernel()).string());
  expect_all_accepted("--config random.json --timeout 120 --submission " + file +
                      flags("-arch=compute_75"));
}

INSTANTIATE_TEST_SUITE_P(, GpuKernels,
                         ::testing::Combine(::testing::Values("cuda"),
                                            ::testing::ValuesIn(task_names())),
                         ByName());

class GatePath : public Judged {};

TEST_P(GatePath, IsTakenAndIsExact) {
  // Ties lie on a bracket's edge, where they are neither missed nor listed.
  const bool bracketed = subject() == "kUsual" || subject() == "kWideCounts";
  Words distributions{"normal", "skewed", "heavy_tailed", "sorted"};
  if (bracketed)
    distributions.insert(distributions.end(),
                         {"constant", "two_valued", "repeated", "mostly_zero", "periodic", "nan"});
  Words entries;
  for (const std::string& distribution : distributions) {
    for (const std::string sized :
         {R"([2500003])", R"([4096, 1024])", R"([5000007], "dtype": "float16")"})
      entries.push_back(
          fmt::format(R"({{"shape": {}, "distribution": "{}"}})", sized, distribution));
  }
  write("paths.json",
        fmt::format(R"({{"task": "robust_scale_gate", "checks": [{}]}})", fmt::join(entries, ",")));
  expect_accepted(
      "robust_scale_gate",
      "--config paths.json --timeout 120 --submission " +
          submission_for(device(), "wrappers/gate_on_a_path.cu") +
          flags("-DPATH=" + subject() + (subject() == "kUsual" ? " -arch=compute_75" : "")));
}

INSTANTIATE_TEST_SUITE_P(, GatePath,
                         ::testing::Combine(::testing::Values("cuda"),
                                            ::testing::Values("kUsual", "kWideCounts",
                                                              "kMissedBracket", "kFullList")),
                         ByName());

}  // namespace
}  // namespace kjudge::testing
