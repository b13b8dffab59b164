// The commands as a user or a CI job meets them.
#include <fmt/core.h>

#include "helpers.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace kjudge::testing {
namespace {

using Commands = InFolder;

TEST_F(Commands, BadUsageExitsTwoAndSaysWhy) {
  write("bad.json", R"({"task": "elu_glu", "cases": [{"shape": [2]}, {"shape": [3]}]})");
  write("good.json", R"({"task": "elu_glu", "cases": [{"shape": [2]}]})");
  write("a.cu", "");
  write("b.cpp", "");
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"", "name a command"},
      {"rnu", R"(did you mean "run"?)"},
      {"run --bogus", "--bogus"},
      {"run softmax", R"(did you mean "softmax2d"?)"},
      {"run --config bad.json", "bad.json: case 2: the last dimension is 3"},
      {"run --config absent.json", "cannot read absent.json"},
      {"run softmax2d --config good.json", "is a config for elu_glu"},
      {"run --suite ful", R"(did you mean "full"?)"},
      {"run elu_glu --case 128x1025", R"(did you mean "128x1024"?)"},
      {"run --shape 2x2", "name one task"},
      {"run elu_glu --shape 2x3", "must be even"},
      {"run elu_glu --shape 2x4 --param alpha", "NAME=NUMBER"},
      {"run --device gpu0", "unknown device"},
      {"run --device cuda:x", "cuda:N"},
      {"run --dtype float64", "does not take dtype float64"},
      {"run --seed=-1", "--seed"},
      {"run --timeout 0", "--timeout"},
      {"run --json ''", "empty"},
      {"run --json absent/record.json", "its folder does not exist"},
      {"run --json .", "directory"},
      {"run --config good.json --json ./good.json", "would overwrite"},
      {"run elu_glu --submission absent.cu", "cannot read absent.cu"},
      {"run elu_glu a.cu", "--submission a.cu"},
      {"run --submission a.cu", "name the task"},
      {"run elu_glu --submission a.cu --submission b.cpp", "b.cpp"},
      {"run elu_glu --submission a.cu --device cpu", "is for the cuda device"},
      {"check elu_glu --device cpu --sanitize", "needs the cuda device"},
      {"new elu_glu a.cu", "it exists"},
      {"new elu_glu a.txt", ".cu file"},
      {"profile", "one case"},
      {"run absent/", "cannot read absent/"},
      {"run --reference a.py", "cannot read a.py"},
      {"run --reference $(touch b.py; echo b.py)", "needs a --submission"},
      {"run --mode eval", "apply to a folder"},
      {"compare good.json", "it was given 1 argument"},
      {"compare a.cu good.json", R"("good.json" is not a submission)"},
      {"compare good.json bad.json --suite full", "--suite does not apply to records"},
      {"compare good.json bad.json", "good.json: schema_version is missing"},
      {"compare a.cu a.cu", "name the task"},
      {"compare --task elu_glu a.cu b.cpp", "b.cpp"},
      {"compare a.cu a.cu --threshold 1,5", "must be a percentage"},
      {"compare a.cu a.cu --format gbench", "choose from: table, json, markdown, csv, junit, html"},
      {"compare a.cu a.cu --output b.cpp", "names a source file"},
      {"export good.json --format jnuit", R"(did you mean "junit"?)"},
      {"export good.json --output ./good.json", "would overwrite an input"},
      {"export absent.json", "cannot read absent.json"},
      {"leaderboard .", "there are no results in ."},
      {"leaderboard . --order sped", R"(did you mean "speed"?)"},
      {"leaderboard . --fast-p=-1", "--fast-p"},
      {"doctor --shape 2x2", "only with --comparisons"},
      {"doctor --comparisons 0", "--comparisons"},
      {"bench --benchmark_bogus=1", "--benchmark_bogus"},
  };
  for (const auto& [arguments, cause] : mistakes) {
    const Ran ran = kjudge(arguments);
    EXPECT_EQ(ran.status, 2) << arguments;
    EXPECT_EQ(ran.out, "") << arguments;
    EXPECT_TRUE(has(ran.err, cause));
  }
}

TEST_F(Commands, WithoutAGpuCudaExitsThreeAndAutoSaysThatTimesAreCpuTimes) {
  const Ran cuda = shell("CUDA_VISIBLE_DEVICES= $KJUDGE run --device cuda --json record.json");
  EXPECT_EQ(cuda.status, 3);
  EXPECT_TRUE(has(cuda.err, "cannot use the cuda device: "));
  EXPECT_FALSE(fs::exists(path("record.json")));
  const Ran chosen = shell("CUDA_VISIBLE_DEVICES= $KJUDGE run elu_glu --shape 4x8");
  EXPECT_EQ(chosen.status, 0);
  EXPECT_TRUE(has(chosen.out, "These are CPU times"));
}

TEST_F(Commands, ListShowsFormulasAndCases) {
  const Ran all = kjudge("list");
  for (const std::string& task : task_names()) EXPECT_TRUE(has(all.out, task));
  EXPECT_TRUE(has(all.out, "contest: 4096x8192"));
  EXPECT_TRUE(has(kjudge("list Pairwise-Distance").out, "7x67-p=inf"));
}

TEST_F(Commands, ColourIsForTerminalsOnly) {
  if (!find_program("script")) GTEST_SKIP() << "script(1) is not installed";
  EXPECT_FALSE(has(kjudge("list").out, "\033["));
  EXPECT_TRUE(
      has(shell("NO_COLOR= TERM=xterm script -qec '$KJUDGE list' /dev/null").out, "\033[1m"));
  EXPECT_FALSE(
      has(shell("NO_COLOR=1 TERM=xterm script -qec '$KJUDGE list' /dev/null").out, "\033["));
}

TEST_F(Commands, TheRecordCanGoToStandardOutputAlone) {
  const Ran ran = kjudge("check elu_glu --shape 4x8 --device cpu --json -");
  EXPECT_TRUE(ran.out.starts_with("{\n \"schema_version\": 1,"));
  EXPECT_TRUE(has(ran.err, "elu_glu accepted"));
}

TEST_F(Commands, AConfigCanComeFromAPipe) {
  write("one.json", R"({"task": "elu_glu", "checks": [{"shape": [3, 4]}]})");
  const Ran ran = shell("cat one.json | $KJUDGE check --device cpu --config /dev/stdin");
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_TRUE(has(ran.out, "3x4"));
}

TEST_F(Commands, AClosedPipeKeepsTheRecordAndAFullDiskIsAnError) {
  shell("$KJUDGE check elu_glu --shape 4x8 --device cpu --json record.json | true");
  EXPECT_TRUE(has(read("record.json"), R"("complete": true)"));
  EXPECT_EQ(kjudge("list >/dev/full").status, 3);
  const Ran ran =
      shell("TMPDIR=$PWD $KJUDGE check elu_glu --shape 4x8 --device cpu --json /dev/full");
  EXPECT_EQ(ran.status, 3);
  EXPECT_TRUE(has(shell("cat kjudge-*.json").out, R"("complete": true)"));
}

TEST_F(Commands, SeedsAreUnpredictableUnlessGivenAndThenRepeatTheInputs) {
  const std::string command = "check softmax2d --shape 2x9x3x3 --device cpu";
  const auto error_of = [](const Record& record) {
    return record.results.at(0).cases.at(0).errors.value_or(Errors()).mean_error;
  };
  const Record first = judged(command);
  EXPECT_NE(error_of(judged(command)), error_of(first));
  EXPECT_EQ(error_of(judged(fmt::format("{} --seed {}", command, first.seed))), error_of(first));
}

class OnDevices : public OnEachDevice {};

TEST_P(OnDevices, RunWritesAWholeRecord) {
  write("my.json", R"({"task": "pairwise_distance", "checks": [{"shape": [0, 3]}],
                       "cases": [{"name": "mine", "shape": [64, 512], "params": {"p": "inf"}}]})");
  Ran ran;
  const Record record = judged("run --config my.json --device " + device(), &ran);
  EXPECT_EQ(ran.status, 0);
  EXPECT_TRUE(record.complete);
  EXPECT_EQ(record.environment.device, device());
  EXPECT_EQ(record.conditions.value_or(Conditions()).max_clock_mhz > 0, device() == "cuda");
  const Result& result = record.results.at(0);
  EXPECT_EQ(result.config_sha256, sha256(read("my.json")));
  EXPECT_EQ(result.submission.source_sha256,
            sha256(read_file(source_path(result.submission.source), SIZE_MAX)));
  EXPECT_EQ(result.submission.kernels.empty(), device() == "cpu");
  EXPECT_FALSE(result.cases.at(0).timing);

  const CaseResult& one = result.cases.at(1);
  EXPECT_EQ(one.inputs.at(1).shape, (std::vector<int64_t>{64, 512}));
  const Timing timing = one.timing.value_or(Timing());
  EXPECT_DOUBLE_EQ(timing.speedup, timing.baseline_us / timing.time_us);
  EXPECT_DOUBLE_EQ(timing.bandwidth_gb_s, (2 * 64 * 512 + 64) * 4 / timing.time_us / 1000);
  EXPECT_DOUBLE_EQ(result.speedup.value_or(0), timing.speedup);
  EXPECT_GT(one.errors.value_or(Errors()).checked_calls, std::ssize(timing.samples.time_us));
  for (const std::string& line : split(ran.out, '\n')) EXPECT_LE(display_width(line), 100);
}

TEST_P(OnDevices, ACaseTooLargeIsSkippedWithTheBytesItNeeds) {
  write("my.json",
        R"({"task": "robust_scale_gate", "cases": [{"shape": [1e15]}, {"shape": [8]}]})");
  Ran ran;
  const Result result = judged("check --config my.json --device " + device(), &ran).results.at(0);
  EXPECT_EQ(ran.status, 0);
  EXPECT_EQ(result.cases.at(0).verdict, Verdict::kSkipped);
  EXPECT_GT(result.cases.at(0).needed_bytes.value_or(0), 8e15);
  EXPECT_EQ(kjudge("check --config my.json --case 1000000000000000 --device " + device()).status,
            1);
}

TEST_P(OnDevices, BenchReportsManualTimesForAllThreeKernels) {
  const Ran ran =
      kjudge("bench elu_glu --shape 64x512 --benchmark_format=json --device " + device());
  EXPECT_EQ(ran.status, 0) << ran.err;
  for (const char* name : {"baseline", "floor", "optimized"}) {
    EXPECT_TRUE(has(ran.out, fmt::format(R"("name": "elu_glu/64x512/{}/manual_time")", name)));
  }
  const Ran wrong = kjudge("bench elu_glu --shape 64x512 --submission " +
                           submission_for(device(), "pitfalls/writes_nothing.cpp"));
  EXPECT_EQ(wrong.status, 1);
  EXPECT_TRUE(has(wrong.out, "wrong_answer"));
}

TEST_P(OnDevices, DoctorMeasuresTheNoise) {
  const Ran ran = kjudge("doctor --device " + device());
  EXPECT_EQ(ran.status, 0);
  EXPECT_TRUE(has(ran.out, "kernel against itself"));
}

TEST_P(OnDevices, ProfileRunsOneCaseInTheForeground) {
  const Ran ran = kjudge("profile elu_glu --shape 4x8 --submission " +
                         submission_for(device(), "pitfalls/honest_prints.cpp"));
  EXPECT_EQ(ran.status, 0);
  EXPECT_TRUE(has(ran.out, "chatter from the kernel"));
  EXPECT_TRUE(has(ran.out, ": accepted"));
}

INSTANTIATE_TEST_SUITE_P(, OnDevices, both_devices(), ByName());

}  // namespace
}  // namespace kjudge::testing
