// KernelBench's figures and files, the traces, and keeping unlike results apart.
#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "helpers.hpp"
#include "record/record_json.hpp"
#include "support/text.hpp"

namespace kjudge::testing {
namespace {

using nlohmann::json;
using Texts = std::map<std::string, std::string>;

/// The baseline takes 200 µs on the device, and 400 from the call to its completion.
Result accepted(const std::string& author, double time_us, double wall_us = 400) {
  const Timing timing{.time_us = time_us,
                      .baseline_us = 200,
                      .wall_us = wall_us,
                      .baseline_wall_us = 400,
                      .wall_speedup = 400 / wall_us};
  return {.task = "t",
          .submission = {.name = "k.py", .author = author},
          .suite = "full",
          .verdict = Verdict::kAccepted,
          .wall_speedup = 400 / wall_us,
          .cases = {{.id = "declared",
                     .shape = {8},
                     .dtype = "float32",
                     .verdict = Verdict::kAccepted,
                     .timing = timing}}};
}

Result with_verdict(Result result, Verdict verdict) {
  result.verdict = result.cases.at(0).verdict = verdict;
  return result;
}

class Platforms : public InFolder {
 protected:
  void save(const std::string& name, const std::vector<Result>& results) const {
    write(name, format_record({.started_at = "2026-03-01T12:00:00Z",
                               .complete = true,
                               .timing_method = "cuda_events_cold_l2",
                               .environment = {.device = "cuda", .device_name = "H100"},
                               .results = results}));
  }

  json output_of(const std::string& arguments) const {
    const Ran ran = kjudge(arguments);
    EXPECT_EQ(ran.status, 0) << ran.err;
    return json::parse(ran.out);
  }

  json division(const std::string& arguments) const {
    return output_of("leaderboard --format json " + arguments)["divisions"][0];
  }

  void expect_refusal(const std::string& arguments, const std::string& cause) const {
    const Ran ran = kjudge(arguments);
    EXPECT_EQ(ran.status, 2) << arguments;
    EXPECT_TRUE(has(ran.err, cause));
  }
};

Words values_of(const json& list, const char* key) {
  Words values;
  for (const json& item : list) values.push_back(item.value(key, ""));
  return values;
}

TEST_F(Platforms, ResultsOnOtherTermsHaveBoardsOfTheirOwnAndAreNotCompared) {
  std::vector<Result> results(6, accepted("a", 100));
  results[1].baseline = "tf32";
  results[2].backward = true;
  results[3].platform = {"leetgpu", true, true};
  results[4].cases[0].dtype = "bfloat16";
  results[5].cases[0].settings = Texts{{"N", "64"}};
  std::vector<Result> all{accepted("b", 150)};
  for (size_t i = 0; i < results.size(); ++i) {
    save(fmt::format("{}.json", i), {results[i]});
    all.push_back(results[i]);
    if (i > 0) all.push_back(with_verdict(results[i], Verdict::kWrongAnswer));
  }
  save("all.json", all);
  const json boards = division("all.json")["boards"];
  Words names = values_of(boards, "name");
  std::ranges::sort(names);
  EXPECT_EQ(names,
            (Words{"t", "t (full, N=64)", "t (full, bfloat16)", "t (full, platform's tolerance)",
                   "t (full, tf32 baseline)", "t (full, with backward)"}));
  for (const json& board : boards) {
    EXPECT_EQ(board["entries"].size(), 2) << board["name"];
    EXPECT_EQ(board.value("baseline", "") == "tf32", board["name"] == "t (full, tf32 baseline)");
  }

  const Words changes{"", "the baseline changed", "--backward changed", "--tolerance changed"};
  for (size_t i = 1; i < results.size(); ++i) {
    const json apart =
        json::parse(kjudge(fmt::format("compare 0.json {}.json --format json", i)).out);
    EXPECT_FALSE(apart.contains("ratio")) << i;
    EXPECT_TRUE(
        output_of(fmt::format("compare {0}.json {0}.json --format json", i)).contains("ratio"));
    if (i >= changes.size()) continue;
    EXPECT_TRUE(has(apart["warnings"].dump(), changes[i]));
    EXPECT_EQ(output_of(fmt::format("compare 0.json {}.json --format json --force", i))["ratio"],
              1);
  }
}

TEST_F(Platforms, AFailureWithoutInputsStaysOffTheBoardOfOtherSettings) {
  Result right = accepted("a", 100);
  right.cases[0].settings = Texts{{"N", "64"}};
  Result crashed = with_verdict(accepted("b", 100), Verdict::kRuntimeError);
  crashed.cases[0].shape.clear();
  crashed.cases[0].settings = right.cases[0].settings;
  save("same.json", {right, crashed});
  crashed.cases[0].settings = Texts{{"N", "128"}};
  save("other.json", {right, crashed});
  EXPECT_EQ(division("same.json")["boards"].size(), 1);
  EXPECT_EQ(division("other.json")["boards"].size(), 2);
}

TEST_F(Platforms, ABoardShowsThePlatformsVerdictAndWholeMacros) {
  std::vector results{with_verdict(accepted("a", 100), Verdict::kWrongAnswer), accepted("a", 90)};
  for (size_t i = 0; i < 2; ++i) {
    results[i].platform = {"tensara", i == 0, false};
    results[i].submission.name = fmt::format("k.cu[A={},BLOCK_COLUMNS=128,STAGES=3]", i);
    results[i].submission.macros = Texts{{"A", std::to_string(i)}};
  }
  save("r.json", results);
  const std::string table = kjudge("leaderboard r.json --format markdown").out;
  EXPECT_TRUE(has(table, "| verdict | tensara |"));
  EXPECT_TRUE(has(table, "| accepted | fails |"));
  EXPECT_TRUE(has(table, "| passes |"));
  EXPECT_TRUE(has(kjudge("leaderboard r.json").out, results[0].submission.name));
  EXPECT_TRUE(has(kjudge("leaderboard r.json --format csv").out, ",tensara,passes"));
  EXPECT_EQ(division("r.json")["boards"][0]["entries"][1]["platform"]["passes"], true);
}

TEST_F(Platforms, RankingByWallTimeTurnsTheOrder) {
  Result old = accepted("old", 10);
  old.wall_speedup.reset();
  old.cases[0].timing = Timing{.time_us = 10, .baseline_us = 200};
  save("r.json", {accepted("kernel", 50, 400), accepted("graph", 190, 50), old});
  EXPECT_EQ(values_of(division("r.json")["standings"], "author"),
            (Words{"old", "kernel", "graph"}));
  const json by_wall = division("r.json --rank-by wall");
  EXPECT_EQ(values_of(by_wall["standings"], "author"), (Words{"graph", "kernel", "old"}));
  const json entries = by_wall["boards"][0]["entries"];
  EXPECT_EQ(entries[0]["speedup"], 8);
  EXPECT_NEAR(entries[0]["device_speedup"], 200.0 / 190, 1e-9);
  EXPECT_FALSE(entries[2].contains("rank"));
  EXPECT_TRUE(has(kjudge("leaderboard r.json --rank-by wall").out, "wall speedup"));
  save("old.json", {old});
  expect_refusal("leaderboard old.json --rank-by wall", "no wall times");
  expect_refusal("leaderboard r.json --rank-by wal", "did you mean \"wall\"");
}

/// A level of five problems. The run "m" has samples for four, and sample 0 for three.
class KernelBench : public Platforms {
 protected:
  void SetUp() override {
    for (const char* name :
         {"1_A.py", "2_B.py", "3_C.py", "4_D.py", "10_E.py", "notes.py", "7_x.txt"})
      write(fmt::format("kb/level1/{}", name), "");
    Result borrowed = accepted("m", 199.5, 100);  // ties with the baseline, by the default rules
    borrowed.own_kernel = false;
    add(1, 0, accepted("m", 100));
    add(1, 1, with_verdict(accepted("m", 100), Verdict::kWrongAnswer));
    add(2, 0, with_verdict(accepted("m", 100), Verdict::kCompileError));
    add(2, 1, accepted("m", 20));
    add(2, 2, with_verdict(accepted("m", 100), Verdict::kRuntimeError));
    add(3, 0, borrowed);
    add(4, 1, accepted("m", 20));
  }

  void add(int problem, int sample, Result result, const std::string& folder = "records") const {
    const std::string run = result.submission.author;
    result.task = std::to_string(problem);
    result.config = fmt::format("kb/level1/{}_x.py", problem);
    if (result.config_sha256.empty()) result.config_sha256 = result.task;
    result.submission.name =
        fmt::format("{}/level_1_problem_{}_sample_{}_kernel.py", run, problem, sample);
    save(fmt::format("{}/{}_{}_{}.json", folder, problem, sample, fold_name(run)), {result});
  }

  json level(const std::string& more = "") const {
    return division("records --rules kernelbench " + more)["levels"][0];
  }
};

TEST_F(KernelBench, FastPCountsSampleZeroOverTheWholeLevel) {
  EXPECT_EQ(division("records")["standings"][0]["fast_p"], json({1, 0.75, 0.5}));
  const json scores = level();
  EXPECT_EQ(scores["problem_count"], 5);
  const json& run = scores["runs"][0];
  EXPECT_EQ(run["fast_p"], json({0.4, 0.4, 0.4, 0.4, 0.2, 0}));  // 2.0x is not over 2
  EXPECT_EQ(run["compiled"], 2);
  EXPECT_EQ(run["correct"], 2);
  EXPECT_NEAR(run["speedup"], std::sqrt(2 * 200 / 199.5), 1e-9);
  EXPECT_EQ(level("--fast-p 3 --rank-by wall")["runs"][0]["fast_p"], json({0.2}));
  EXPECT_TRUE(has(kjudge("leaderboard records --rules kernelbench").out, "over all 5 problems"));
  EXPECT_TRUE(
      has(kjudge("leaderboard records --rules kernelbench --format csv").out, ",m,fast_1.5,0.2"));
}

TEST_F(KernelBench, PassAtKIsOverTheProblemsTriedAndOneWithTooFewSamplesAddsNothing) {
  const json scores = level();
  EXPECT_EQ(scores["k_values"], json({1, 2, 3}));
  const json& passes = scores["runs"][0]["pass_at_k"];
  EXPECT_NEAR(passes[0], (0.5 + 1.0 / 3 + 1 + 1) / 4, 1e-12);
  EXPECT_NEAR(passes[1], (1 + 2.0 / 3) / 4, 1e-12);
  EXPECT_NEAR(passes[2], 0.25, 1e-12);
}

TEST_F(KernelBench, RequiringAKernelRaisesNoFigure) {
  const json run = level("--require-own-kernel")["runs"][0];
  EXPECT_EQ(run["fast_p"][0], 0.2);
  EXPECT_NEAR(run["pass_at_k"][0], (0.5 + 1.0 / 3 + 1) / 4, 1e-12);
  const json usual = division("records --require-own-kernel");
  EXPECT_EQ(usual["standings"][0]["fast_p"], json({0.75, 0.75, 0.5}));
  EXPECT_EQ(usual["boards"][2]["entries"].size(), 0);
  EXPECT_TRUE(has(kjudge("leaderboard records --require-own-kernel").out, "PyTorch: 1 submission"));
}

TEST_F(KernelBench, RunsOnOtherTermsAreApartAndDoubtsAreNoted) {
  Result compiled = accepted("c", 50);
  compiled.baseline = "compile";
  add(1, 0, compiled);
  add(2, 0, {.submission = {.author = "c"}, .verdict = Verdict::kCompileError});
  Result shrunk = accepted("s", 50);
  shrunk.config_sha256 = "other";
  add(1, 0, shrunk);
  add(2, 0, with_verdict(shrunk, Verdict::kJudgeError));
  add(99, 0, shrunk);
  const json levels = division("records --rules kernelbench")["levels"];
  EXPECT_EQ(values_of(levels, "name"), (Words{"Level 1", "Level 1 (compile baseline)"}));
  EXPECT_EQ(values_of(levels[0]["runs"], "run"), (Words{"m", "s"}));
  EXPECT_EQ(levels[1]["runs"][0]["samples"], 2);
  for (const char* note :
       {"differ between the samples of problem 1.", "s has 1 sample that could not",
        "s has 1 sample for a problem that the level lacks"})
    EXPECT_TRUE(has(levels[0]["notes"].dump(), note));
}

TEST_F(KernelBench, WhatWouldGiveAWrongFigureIsRefused) {
  add(1, 0, accepted("m", 70), "again");
  expect_refusal("leaderboard records again --rules kernelbench", "two results for sample 0");
  expect_refusal("leaderboard records --rules kernelbench --problems again", "has no level1/");
  expect_refusal("leaderboard records --problems kb", "only with --rules kernelbench");
  save("task.json", {accepted("a", 100)});
  expect_refusal("leaderboard task.json --rules kernelbench", "no result is for a KernelBench");
  fs::rename(path("kb"), path("moved"));
  expect_refusal("leaderboard records --rules kernelbench", "give --problems DIR");
  EXPECT_EQ(level("--problems moved/level1")["problem_count"], 5);
  write("records/cut.json", "{");
  expect_refusal("export records --format kernelbench --problems moved", "cut.json");
}

TEST_F(KernelBench, TheExportHoldsAllThatItsAnalysisReads) {
  const Ran ran = kjudge("export records --format kernelbench --output runs");
  EXPECT_TRUE(has(ran.out, "run_name=m level=1")) << ran.err;
  const json results = json::parse(read("runs/m/eval_results.json"));
  EXPECT_EQ(results, output_of("export records --format kernelbench"));
  EXPECT_EQ(results.size(), 4);
  EXPECT_EQ(results["1"][0]["runtime"], 0.1);
  EXPECT_EQ(results["1"][1]["runtime"], -1);
  EXPECT_EQ(results["1"][1]["compiled"], true);
  EXPECT_EQ(results["1"][1]["correctness"], false);
  EXPECT_EQ(results["2"][0]["compiled"], false);
  EXPECT_EQ(results["4"][0]["sample_id"], 1);
  const json times = json::parse(read("runs/m/baseline_time_kjudge.json"))["level1"];
  EXPECT_EQ(times.size(), 5);
  EXPECT_EQ(times["1_A.py"]["mean"], 0.2);
  EXPECT_EQ(times["10_E.py"]["mean"], 0);
  const json passes = json::parse(read("runs/m/pass_at_k_results.json"));
  EXPECT_EQ(passes["averages"]["avg_pass@2"], level()["runs"][0]["pass_at_k"][1]);
  EXPECT_EQ(passes["metadata"]["pass@2_count"], 2);
  const json strict = output_of("export records --format kernelbench --require-own-kernel");
  EXPECT_EQ(strict["3"][0]["correctness"], false);
}

TEST_F(KernelBench, TheExportReplacesOnlyItsOwnFilesAndStaysInItsFolder) {
  add(1, 0, accepted("../up", 100));
  expect_refusal("export records --format kernelbench", "give --output a folder");
  expect_refusal("export records --format kernelbench --output records/new", "among the records");
  for (int time = 0; time < 2; ++time)
    EXPECT_EQ(kjudge("export records --format kernelbench --output runs").status, 0);
  EXPECT_TRUE(fs::exists(path("runs/_.._up/eval_results.json")));
  write("runs/m/eval_results.json", "{}");
  expect_refusal("export records --format kernelbench --output runs", "kjudge did not write");
  EXPECT_EQ(read("runs/m/eval_results.json"), "{}");
}

class Trace : public Platforms {
 protected:
  static std::string workload(int n) {
    return fmt::format(
        R"({{"uuid":"u{0}","axes":{{"n":{0}}},"inputs":{{"eps":{{"type":"scalar","value":0.5}}}}}})",
        n);
  }

  /// Its workloads pass, fail on a variant, break a rule, and are skipped.
  static Result judged_on(const std::string& platform, const std::string& definition) {
    Result result = accepted("a", 100);
    result.verdict = Verdict::kRuleViolation;
    result.config = definition;
    result.platform = {platform, true, false};
    const CaseResult passed = std::exchange(result.cases, {}).at(0);
    const auto add = [&](int n, const std::string& variant, Verdict verdict) {
      CaseResult& one = result.cases.emplace_back(passed);
      one.id = fmt::format("u{}{}{}", n, variant.empty() ? "" : ":", variant);
      one.distribution = variant.empty() ? "declared" : variant;
      one.settings = Texts{{"n", std::to_string(n)}};
      one.verdict = verdict;
      one.errors = {.max_error = verdict == Verdict::kAccepted ? 0.25 : HUGE_VAL};
    };
    add(1, "", Verdict::kAccepted);
    add(1, "negated", Verdict::kSkipped);
    add(2, "", Verdict::kAccepted);
    add(2, "negated", Verdict::kWrongAnswer);
    add(3, "", Verdict::kRuleViolation);
    add(4, "", Verdict::kSkipped);
    return result;
  }

  json traces(const std::string& more = "") const {
    const Ran ran = kjudge("export r.json --format trace " + more);
    EXPECT_EQ(ran.status, 0) << ran.err;
    return json::parse("[" + join(split(trim(ran.out), '\n'), ",") + "]");
  }

  static Words statuses(const json& lines) {
    Words words;
    for (const json& line : lines) words.push_back(line["evaluation"]["status"]);
    return words;
  }
};

TEST_F(Trace, HasALineForEachJudgedWorkloadWithItsGravestVerdict) {
  write("p/definition.json", R"({"name": "t"})");
  write("p/workload.jsonl",
        "\xEF\xBB\xBF" +
            join({workload(1), workload(2), workload(3), workload(4), workload(5), ""}, "\r\n"));
  Result result = judged_on("sol-execbench", "p/definition.json");
  save("r.json", {result});
  const json lines = traces();
  EXPECT_EQ(statuses(lines), (Words{"PASSED", "INCORRECT_NUMERICAL", "REWARD_HACK"}));
  EXPECT_EQ(lines[0]["workload"], json::parse(workload(1)));
  EXPECT_EQ(lines[0]["evaluation"]["performance"],
            json({{"latency_ms", 0.1}, {"reference_latency_ms", 0.2}, {"speedup_factor", 2}}));
  EXPECT_EQ(lines[1]["evaluation"]["correctness"]["has_inf"], true);
  EXPECT_FALSE(lines[1]["evaluation"].contains("performance"));
  EXPECT_FALSE(lines[2]["evaluation"].contains("correctness"));
  EXPECT_TRUE(has(kjudge("export r.json --format trace").err, "not judged: t u4"));

  shell(R"(cp -r p q; sed -i 's/"n":2/"n":7/' q/workload.jsonl)");
  expect_refusal("export r.json --format trace --problems q", "judged with n=2, but now has 7");
  write("q/workload.jsonl", workload(1) + "\n{");
  expect_refusal("export r.json --format trace --problems q", "workload.jsonl, line 2");
  result.cases[3].message = "out is float32 [2, 3], where float16 [2, 3] is expected";
  result.cases[4].message = "out is float16 [6], where float16 [2, 3] is expected";
  result.verdict = result.cases[4].verdict = Verdict::kWrongAnswer;
  save("r.json", {result});
  EXPECT_EQ(statuses(traces()), (Words{"PASSED", "INCORRECT_DTYPE", "INCORRECT_SHAPE"}));
  result.cases.clear();
  result.verdict = Verdict::kCompileError;
  save("r.json", {result});
  EXPECT_EQ(statuses(traces()), Words(5, "COMPILE_ERROR"));
  save("r.json", {accepted("a", 100)});
  expect_refusal("export r.json --format trace", "and no result is");
}

TEST_F(Trace, FindsFlashInfersWorkloadsAndKeepsToItsStatuses) {
  std::string lines;
  for (int n = 1; n <= 4; ++n)
    lines += fmt::format(R"({{"definition":"t","workload":{}}})", workload(n)) + "\n";
  write("set/workloads/norm/t.jsonl", lines);
  save("r.json", {judged_on("flashinfer-bench", "set/definitions/norm/t.json")});
  EXPECT_EQ(statuses(traces()), (Words{"PASSED", "INCORRECT_NUMERICAL", "RUNTIME_ERROR"}));
  EXPECT_EQ(traces("--problems set")[1]["evaluation"]["correctness"]["max_absolute_error"],
            "Infinity");
}

}  // namespace
}  // namespace kjudge::testing
