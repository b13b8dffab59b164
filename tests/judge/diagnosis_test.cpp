// Why a kernel is slow: its roofline, its latency and its kernels, from measuring to reporting.
#include "report/diagnosis.hpp"

#include <cmath>

#include "device/launch_origin.hpp"
#include "helpers.hpp"
#include "judge/roofline.hpp"
#include "judge/timing.hpp"
#include "judge/tracing.hpp"
#include "record/entrants_view.hpp"
#include "record/record_json.hpp"
#include "record/stored_record.hpp"
#include "report/describe.hpp"
#include "report/writers/ranked_record.hpp"
#include "support/text.hpp"
#include "worker/call_trace.hpp"

namespace kjudge::testing {
namespace {

/// A kernel of 100 µs that moves 1 MB, whose memory floor is 10 µs.
Timing with_roofline(double flops, const std::function<std::optional<double>()>& peak) {
  Timing timing{.time_us = 100, .floor_us = 10, .share_of_floor = 0.1};
  add_roofline(timing, {flops, "bfloat16"}, 1000000, /*on_gpu=*/true, peak);
  return timing;
}

TEST(Roofline, IsTheLargerFloorAndLeavesTheMemorysAlone) {
  const Timing large = with_roofline(8e10, [] { return 1e15; });
  EXPECT_EQ(large.bound_by, "compute");
  EXPECT_DOUBLE_EQ(large.roofline_us.value_or(0), 80);
  EXPECT_DOUBLE_EQ(large.share_of_roofline.value_or(0), 0.8);
  EXPECT_DOUBLE_EQ(large.tflop_s.value_or(0), 800);
  EXPECT_EQ(large.floor_us, 10);
  EXPECT_EQ(large.share_of_floor, 0.1);

  const Timing small = with_roofline(8e9, [] { return 1e15; });
  EXPECT_EQ(small.bound_by, "memory");
  EXPECT_DOUBLE_EQ(small.compute_floor_us.value_or(0), 8);
  EXPECT_EQ(small.roofline_us, 10);
}

TEST(Roofline, NeedsNoPeakForLittleArithmeticAndClaimsNothingWithoutOne) {
  bool asked = false;
  const auto unknown = [&] {
    asked = true;
    return std::nullopt;
  };
  EXPECT_EQ(with_roofline(1e6, unknown).bound_by, "memory");
  EXPECT_FALSE(asked);
  const Timing timing = with_roofline(8e10, unknown);
  EXPECT_FALSE(timing.bound_by || timing.roofline_us);
  EXPECT_TRUE(has(peak_notes({.cases = {{.timing = timing}}}).at(0), "peak is not known"));
}

TEST(WallTime, TakesFewSamplesAndOnlyOfTheRolesAskedFor) {
  for (const auto& [sample_s, samples] : {std::pair(0.001, 10), {1.0, 3}}) {
    Timing timing{.samples = {{5, 5, 5}, {30000, 30000, 30000}, {}}};
    int taken = 0;
    const auto sample = [&](Role role, bool /*probe_idle*/) {
      EXPECT_EQ(role, Role::kSubmission);
      ++taken;
      return Reading{.time_us = 15};
    };
    take_wall_rounds(
        {.sample = sample, .elapsed_s = [&, each_s = sample_s] { return taken * each_s; }},
        {Role::kSubmission}, 1, timing);
    EXPECT_EQ(taken, samples);
    EXPECT_EQ(timing.wall_us, 15);
    EXPECT_EQ(timing.baseline_wall_us, 30000);
    EXPECT_DOUBLE_EQ(timing.wall_speedup.value_or(0), 2000);
    EXPECT_EQ(timing.samples.time_us, (std::vector<double>{5, 5, 5}));
  }
}

TracedKernel launch(const std::string& name, const std::string& origin, double time_us,
                    int64_t blocks = 1) {
  return {.name = name, .origin = origin, .time_us = time_us, .grid = {blocks, 1, 1}};
}

TEST(CallTrace, MergesLaunchesOfOneShapeAndCountsThoseThatItDoesNotList) {
  Activity activity{.launches = {launch("a", "own", 10), launch("gemm", "cuBLAS", 30),
                                 launch("a", "own", 15), launch("a", "own", 5, 2)}};
  for (int i = 0; i < 40; ++i) activity.launches.push_back(launch("b", "PyTorch", 1, i + 1));
  const KernelTrace trace = CallTrace().end(activity, 0);
  EXPECT_EQ(trace.launches, 44);
  EXPECT_EQ(trace.time_us, 100);
  EXPECT_EQ(trace.own_share, 0.3);
  ASSERT_EQ(trace.kernels.size(), kMostTracedKernels);
  EXPECT_EQ(trace.kernels[0].name, "gemm");
  EXPECT_EQ(trace.kernels[1].launches, 2);
  EXPECT_EQ(trace.kernels[1].time_us, 25);

  activity.launches.push_back(launch("in_a_graph", "", 1));
  EXPECT_FALSE(CallTrace().end(activity, 0).own_share);
}

TEST(CallTrace, PeakMemoryCountsWhatEarlierCallsKeptAndNotTheJudges) {
  CallTrace trace;
  trace.begin({.memory = {{1, 5000}}});
  EXPECT_EQ(trace.end({.memory = {{2, 100}, {3, 20}, {3, 0}, {1, 0}}}, 7).peak_memory_bytes, 127);
  trace.begin({});
  EXPECT_EQ(trace.end({}, 7).peak_memory_bytes, 107);
  trace.begin({.memory = {{2, 0}}});
  EXPECT_EQ(trace.end({}, 7).peak_memory_bytes, 7);
}

TEST(LaunchOrigin, IsTheFirstLibraryThatDoesMoreThanPassItOn) {
  EXPECT_FALSE(launch_origin("/usr/lib/libcuda.so.1"));
  EXPECT_FALSE(launch_origin("libcudart.so.13"));
  EXPECT_EQ(launch_origin("/x/torch/lib/libtorch_cuda.so"), "PyTorch");
  EXPECT_EQ(launch_origin("/x/libcublasLt.so.13"), "cuBLAS");
  EXPECT_EQ(launch_origin("/x/libtorch/my_extension.so"), kOwnOrigin);
  EXPECT_TRUE(is_generated_by_pytorch("triton_poi_fused_relu_0"));
  EXPECT_FALSE(is_generated_by_pytorch("triton_softmax"));
}

TEST(Tracing, GivesTheMiddleWarmCallAndRefusesNonsense) {
  const std::array<double, 4> times_us{900, 12, 10, 11};
  size_t calls = 0;
  EXPECT_EQ(typical_trace([&] { return KernelTrace{.time_us = times_us.at(calls++)}; }).time_us,
            11);
  EXPECT_TRUE(has(typical_trace([] { return KernelTrace{.time_us = NAN}; }).missing, "no sense"));
  const KernelTrace cut = typical_trace([] {
    return KernelTrace{.kernels = std::vector(100, launch(std::string(9999, 'x'), "own", 1))};
  });
  ASSERT_EQ(cut.kernels.size(), kMostTracedKernels);
  EXPECT_LE(display_width(cut.kernels[0].name), kMostKernelNameWidth);
}

TEST(KernelNames, LoseTheirTypesAndArguments) {
  EXPECT_EQ(
      short_kernel_name("void at::native::(anonymous namespace)::reduce<4, f<(T)1> >(int, X)"),
      "at::native::reduce");
  EXPECT_EQ(short_kernel_name("std::enable_if<true, void>::type gemv::kernel<int>(P)"),
            "gemv::kernel");
  EXPECT_EQ(short_kernel_name("nvjet_tst_128x256"), "nvjet_tst_128x256");
}

/// `graphed` is the slower on the device, and by far the faster with its launches.
const std::string kRecord = R"json({"schema_version": 1, "environment": {"device": "cuda"},
  "results": [
  {"task": "net", "submission": {"name": "fused"}, "verdict": "accepted", "baseline": "tf32",
   "backward": true, "platform": {"name": "KernelBench", "passes": false},
   "cases": [{"id": "big", "verdict": "accepted", "settings": {"N": "64"}, "flops": 4e10,
     "time_us": 50, "baseline_us": 100, "floor_us": 5, "wall_us": 450, "baseline_wall_us": 900,
     "flop_type": "tf32", "tflop_s": 800, "peak_tflop_s": 1000, "compute_floor_us": 40,
     "bound_by": "compute", "roofline_us": 40,
     "kernel_trace": {"launches": 5, "time_us": 48, "own_share": 0.75, "peak_memory_bytes": 2097152,
       "kernels": [{"name": "void tile<64>(float*)", "origin": "own", "launches": 2, "time_us": 36,
         "grid": [132, 2, 1], "block": [256, 1, 1], "registers": 168, "occupancy": 0.125,
         "limited_by": "registers"}]}}]},
  {"task": "net", "submission": {"name": "graphed"}, "verdict": "accepted", "baseline": "tf32",
   "backward": true,
   "cases": [{"id": "big", "verdict": "accepted", "time_us": 100, "baseline_us": 100,
     "wall_us": 100, "baseline_wall_us": 900}]}]})json";

/// With each run of spaces as one.
std::string squeezed(std::string text) {
  const auto both_spaces = [](char one, char other) { return one == ' ' && other == ' '; };
  text.erase(std::unique(text.begin(), text.end(), both_spaces), text.end());
  return text;
}

std::string record_with(const std::string& part, const std::string& other) {
  return std::string(kRecord).replace(kRecord.find(part), part.size(), other);
}

TEST(Diagnosis, TheScoreboardSaysWhatBindsAndListsTheKernels) {
  const Record record = open_record(format_record(open_record(kRecord, "a")), "b");
  const std::string table = render(record, {});
  for (const char* part :
       {"over the tf32 baseline, forward and backward", "TFLOP/s GB/s floor bound", "80% compute",
        "big has N=64", "measured tf32 peak, 1000 TFLOP/s", "KernelBench's own check would fail it",
        "On big: 5 launches, 48.00 µs, 75% in its own kernels, peak memory 2",
        "tile own 2 36.00 132x2 256 168 12% (registers)", "others 3 12.00"}) {
    EXPECT_TRUE(has(squeezed(table), part));
  }
  for (const std::string& line : split(table, '\n'))
    EXPECT_LE(display_width(line), kPageWidth) << line;
  EXPECT_DOUBLE_EQ(overall_share(record.results[0]), 0.1);
  EXPECT_TRUE(has(render(record, {Format::kMarkdown}), "75% in its own kernels"));
  EXPECT_TRUE(has(render(record, {Format::kGbench}), "\"share_of_roofline\": 0.8"));
  EXPECT_TRUE(has(render(record, {Format::kCsv}),
                  ",false,tf32,true,KernelBench,,N=64,40000000000,tf32,800,1000,40,compute,40,0.8,"
                  "450,900,2,2,2,5,0.75,2097152\r\n"));
}

TEST(Diagnosis, LatencyShowsWhereItDisagreesAndRanksOnRequest) {
  const Record record = open_record(kRecord, "a");
  EXPECT_TRUE(latency_rows(record.results[0], /*every_case=*/false).empty());
  EXPECT_TRUE(has(render(record, {}), "; 9.00x ±0.0% by the wall"));
  EXPECT_TRUE(has(squeezed(render(record, {})), "1 fused"));
  EXPECT_TRUE(has(squeezed(render(record, {}, RankBy::kWall)), "1 graphed"));
  EXPECT_TRUE(has(render(record, {Format::kMarkdown}, RankBy::kWall), "| 1 | graphed"));
  const Record older = open_record(record_with("\"wall_us\": 100,", ""), "a");
  EXPECT_TRUE(has(squeezed(render(older, {}, RankBy::kWall)), "- graphed"));
  EXPECT_TRUE(has(usage_error([] { parse_rank_by("host"); }), "wall"));
}

TEST(Diagnosis, OnlyLikeIsRankedWithLike) {
  EXPECT_EQ(rankable_groups(open_record(kRecord, "a").results).size(), 1);
  for (const auto& [part, other] : {std::pair("\"tf32\"", "\"compile\""),
                                    {"\"backward\": true", "\"backward\": false"},
                                    {"\"passes\": false", "\"decides\": true"}}) {
    EXPECT_EQ(rankable_groups(open_record(record_with(part, other), "a").results).size(), 2);
  }
}

TEST(Diagnosis, ADamagedFigureIsNamed) {
  EXPECT_TRUE(has(usage_error([] { open_record(record_with("450", "-1"), "a"); }),
                  "results[0].cases[0].wall_us is -1"));
}

TEST(Diagnosis, EntrantsSeeNoKernelsOfAResultWithHiddenCases) {
  Result result = open_record(kRecord, "a").results[0];
  result.cases.push_back(result.cases[0]);
  result.cases[1].id = "secret";
  result.cases[1].hidden = true;
  const Result view = entrants_view(result);
  EXPECT_TRUE(list_kernels(view).summary.empty());
  const Timing hidden = view.cases[1].timing.value_or(Timing());
  EXPECT_EQ(hidden.wall_us, 450);
  EXPECT_FALSE(hidden.tflop_s || hidden.roofline_us);
}

using Diagnosed = OnEachDevice;

TEST_P(Diagnosed, AProductHasAComputeFloorAndAWallTime) {
  const bool on_gpu = device() == "cuda";
  const Record record = judged(std::string("run matmul --submission optimized --shape ") +
                               (on_gpu ? "2048x2048x2048" : "64x64x64") + " --device " + device());
  const Result& result = record.results.at(0);
  const Timing timing = result.cases.at(0).timing.value_or(Timing());
  EXPECT_EQ(timing.flop_type, "bfloat16");
  EXPECT_GE(timing.wall_us, timing.time_us);
  EXPECT_TRUE(result.wall_speedup);
  ASSERT_TRUE(timing.peak_tflop_s);
  EXPECT_NEAR(timing.compute_floor_us.value_or(0) * timing.peak_tflop_s.value_or(0) * 1e6,
              result.cases.at(0).flops.value_or(0), 1e3);
  if (!on_gpu) return;
  EXPECT_EQ(timing.bound_by, "compute");
  EXPECT_LT(timing.share_of_roofline, 1.02);
  const KernelTrace trace = timing.kernel_trace.value_or(KernelTrace{.missing = "not asked for"});
  ASSERT_EQ(trace.missing, "");
  EXPECT_EQ(trace.own_share, 1);
  EXPECT_NEAR(trace.time_us, timing.time_us, 0.25 * timing.time_us);
  EXPECT_GT(trace.kernels.at(0).occupancy, 0);
  EXPECT_GE(trace.peak_memory_bytes, 2048 * 2048 * 2);
}

TEST_P(Diagnosed, NarrowerTypesHaveHigherPeaksAndEachIsMeasuredOnce) {
  const auto opened = open_device(device());
  const std::optional<double> single = opened->peak("float32");
  EXPECT_GT(single, 0);
  EXPECT_GT(opened->peak("float64"), 0);
  EXPECT_EQ(opened->peak("float32"), single);
  if (device() != "cuda") return;
  // A multiprocessor has at most 128 lanes, and each does two operations in a cycle.
  const Environment& gpu = opened->environment();
  EXPECT_LT(single, 1.02e6 * 256 * static_cast<double>(gpu.processors * gpu.max_clock_mhz));
  EXPECT_GT(opened->peak("float16"), opened->peak("tf32"));
}

INSTANTIATE_TEST_SUITE_P(, Diagnosed, both_devices(), ByName());

}  // namespace
}  // namespace kjudge::testing
