// Our own kernels, baselines and starters, judged as anyone's would be.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

#include "helpers.hpp"
#include "problem/case.hpp"
#include "problem/config.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge::testing {
namespace {

/// Sizes of every magnitude, whose product is at most 2^bits.
Shape random_shape(const Task& task, double bits, std::mt19937_64& random) {
  Shape shape(task.min_rank + random() % (std::min<size_t>(task.max_rank, 4) - task.min_rank + 1));
  for (int64_t& size : shape) {
    const double taken = std::uniform_real_distribution(0.0, bits)(random);
    size = static_cast<int64_t>(std::exp2(taken));
    bits -= taken;
  }
  std::ranges::shuffle(shape, random);
  return shape;
}

/// Returns the members of a case's "params", and adapts the shape to them. A task that is not named
/// here keeps its defaults.
std::string random_params(const Task& task, Shape& shape, std::mt19937_64& random) {
  const auto pick = [&](const Words& choices) { return choices[random() % choices.size()]; };
  const auto up_to = [&](int64_t few, int64_t most) {
    return static_cast<int64_t>(1 +
                                random() % static_cast<uint64_t>(random() % 2 == 0 ? few : most));
  };
  if (task.name == "elu_glu") {
    shape.back() *= 2;
    return "\"alpha\": " + pick({"1", "0.1", "-3", "0"});
  }
  if (task.name == "channel_shuffle") {
    const int64_t groups = up_to(5, shape[1]);
    shape[1] = divide_up(shape[1], groups) * groups;
    return fmt::format("\"groups\": {}", groups);
  }
  if (task.name == "pairwise_distance") {
    return fmt::format(R"("p": "{}", "eps": {})", pick({"1", "2", "2", "2.5", "inf"}),
                       pick({"1e-6", "0", "0.1"}));
  }
  if (task.name == "robust_scale_gate" || task.name == "layer_norm")
    return "\"eps\": " + pick({"1e-5", "1"});
  if (task.name == "top_k") return fmt::format("\"k\": {}", std::min(up_to(32, 1024), shape[1]));
  if (task.name == "attention") {
    shape[3] = 64 * up_to(2, 2);
    return "\"causal\": " + pick({"0", "1"});
  }
  // Its baseline gives each column one thread.
  if (task.name == "softmax2d") shape[1] = 1 + (shape[1] - 1) % 30011;
  // Its reference and its baseline give each sum one thread.
  if (task.name == "matmul") shape[2] = 1 + (shape[2] - 1) % 131101;
  return "";
}

std::string config_of(const Task& task, const Words& checks) {
  return fmt::format(R"({{"task": "{}", "checks": [{}]}})", task.name, fmt::join(checks, ",\n"));
}

/// Whether the contract takes the check, and its tensors have about 2^bits elements at most.
bool is_valid_and_small(const Task& task, const std::string& check, double bits) {
  /// A product takes more operations than it has elements, and the reference must repeat them.
  const double most_flops = std::exp2(1.35 * bits);
  try {
    const Config config =
        parse_config(config_of(task, {check}), "random.json", std::nullopt, find_task);
    const Geometry geometry = case_geometry(task, config.cases.at(0));
    const auto is_small = [&](const TensorSpec& tensor) {
      return static_cast<double>(tensor.elements()) <= std::exp2(bits + 1);
    };
    return geometry.flops.value_or(0) <= most_flops &&
           std::ranges::all_of(geometry.signature.inputs, is_small) &&
           std::ranges::all_of(geometry.signature.outputs, is_small);
  } catch (const UsageError&) {
    return false;
  }
}

/// Checks with any shape, dtype, parameters and distribution within the contract.
std::string random_config(const Task& task, int cases, double most_bits) {
  std::mt19937_64 random(test_seed());
  std::vector<kj_dtype> dtypes = task.dtypes;
  dtypes.push_back(default_dtype(task));
  Words checks;
  while (std::ssize(checks) < cases) {
    // In a matrix product, no tensor has all of the axes.
    Shape shape = random_shape(task, most_bits * (random() % 4 == 0 ? 1.3 : 1), random);
    const std::string params = random_params(task, shape, random);
    const std::string_view distribution = kDistributionNames[random() % kDistributionNames.size()];
    const std::string check = fmt::format(
        R"({{"shape": [{}], "params": {{{}}}, "distribution": "{}", "dtype": "{}"}})",
        fmt::join(shape, ", "), params, distribution, dtype_name(dtypes[random() % dtypes.size()]));
    if (is_valid_and_small(task, check, most_bits)) checks.push_back(check);
  }
  return config_of(task, checks);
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

TEST_P(Kernels, PassTheEdgeChecksInTheOtherDtypes) {
  const Task& task = find_task(subject());
  for (const kj_dtype dtype : task.dtypes) {
    if (dtype == default_dtype(task)) continue;
    expect_all_accepted(
        fmt::format("--submission optimized --submission baseline --suite quick --dtype {}",
                    dtype_name(dtype)));
  }
}

/// This is the halves' calibration from above.
TEST_P(Kernels, MayNotLoseThreeBitsOfAHalf) {
  const std::string baseline =
      fmt::format("baselines/{}/{}.{}", device(), subject(), device() == "cuda" ? "cu" : "cpp");
  for (const kj_dtype half : find_task(subject()).dtypes) {
    if (half == KJ_FLOAT32) continue;
    const std::string_view dtype = dtype_name(half);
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
  // On an H200, the tools take about a second for each of the gate's cases.
  const bool slow = subject() == "robust_scale_gate";
  write("random.json", random_config(find_task(subject()), slow ? 20 : 60, slow ? 19 : 20));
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

class TensorCorePath : public Judged {
 protected:
  void expect_right_with(const std::string& more_flags) {
    write("random.json", random_config(find_task(subject()), 100, 23));
    const std::string wrapper = submission_for(device(), "wrappers/" + subject() + "_on_a_path.cu");
    expect_accepted(subject(), "--config random.json --timeout 120 --submission " + wrapper +
                                   flags(more_flags));
  }
};

/// As Ampere runs it. AreRightOnAnOlderGpusPaths has Turing's form.
TEST_P(TensorCorePath, ThePortableKernelIsRight) { expect_right_with(""); }

TEST_P(TensorCorePath, EveryPlanIsRight) { expect_right_with("-DEVERY_PLAN"); }

INSTANTIATE_TEST_SUITE_P(, TensorCorePath,
                         ::testing::Combine(::testing::Values("cuda"),
                                            ::testing::Values("matmul", "attention")),
                         ByName());

class SoftmaxTeams : public Judged {};

/// Whole planes and cut ones, with a halo and without, in one wave and in many. The last shape
/// outgrows the chip, and has so many parts that they merge in two levels.
TEST_P(SoftmaxTeams, AreRight) {
  Words entries;
  for (const std::string shape : {"3, 5001, 7, 1", "150, 3000, 1, 12", "2, 701, 5, 125",
                                  "1, 2000, 4, 128", "1, 9000, 251, 1"}) {
    for (const std::string distribution : {"normal", "shifted", "masked", "non_finite"})
      entries.push_back(fmt::format(R"({{"shape": [{}], "distribution": "{}", "dtype": "{}"}})",
                                    shape, distribution, subject()));
  }
  write("teams.json", config_of(find_task("softmax2d"), entries));
  expect_accepted("softmax2d", "--config teams.json --timeout 120 --submission " +
                                   submission_for(device(), "wrappers/softmax_in_teams.cu") +
                                   flags(""));
}

INSTANTIATE_TEST_SUITE_P(, SoftmaxTeams,
                         ::testing::Combine(::testing::Values("cuda"),
                                            ::testing::Values("float32", "bfloat16")),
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
