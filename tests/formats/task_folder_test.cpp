// Tasks that an organiser adds from a folder.
#include <fmt/core.h>

#include <set>

#include "helpers.hpp"
#include "judge/case_result.hpp"
#include "problem/case.hpp"
#include "problem/contract.hpp"
#include "problem/size_rule.hpp"
#include "record/record_json.hpp"

namespace kjudge::testing {
namespace {

TEST(SizeRule, FollowsArithmetic) {
  const NamedSizes sizes{{"H", 11}, {"k", 3}};
  for (const auto& [rule, value] : std::map<std::string, int64_t>{{"7", 7},
                                                                  {" H ", 11},
                                                                  {"1+2*H", 23},
                                                                  {"H-k-1", 7},
                                                                  {"(H - k) // 3 + 1", 3},
                                                                  {"(H+1)/k/2", 2},
                                                                  {"(k-H)//3+4", 1}}) {
    EXPECT_EQ(evaluate_size(rule, sizes), value) << rule;
  }
  for (const auto& [rule, cause] :
       std::map<std::string, std::string>{{"H/2", "2 does not divide 11"},
                                          {"k-H", "is -8"},
                                          {"H//(k-3)", "divides by 0"},
                                          {"H*9223372036854775807", "overflows"},
                                          {"W", "unknown axis"},
                                          {"2H", "no formula"},
                                          {"(H", "no formula"},
                                          {"H k", "no formula"},
                                          {"H+", "no formula"}}) {
    EXPECT_TRUE(has(usage_error([&, &text = rule] { evaluate_size(text, sizes); }), cause));
  }
}

constexpr std::string_view kPooling = R"({
  "name": "pool", "formula": "y = the mean of each k rows", "axes": ["N", "H", "W"], "line": "H",
  "params": [{"name": "gain", "default": 1}, {"name": "k", "default": 2, "min": 1, "whole": true}],
  "inputs": [{"name": "x", "shape": ["N", "H", "W"]}],
  "outputs": [{"name": "y", "shape": ["N", "H/k", "W"]}, {"name": "total", "shape": [1]}]})";

TEST(Contract, ACaseRecordsItsAxesUnlessTheInputsShowThem) {
  const auto axes = [](std::string_view names, std::string_view input) {
    ProblemSpec problem{
        .contract = parse_contract(fmt::format(R"({{"name": "t", "formula": "y", "axes": [{}],
                                             "inputs": [{{"name": "x", "shape": [{}]}}],
                                             "outputs": [{{"name": "y", "shape": ["R"]}}]}})",
                                               names, input),
                                   "task.json")};
    CaseJob job;
    job.problem = std::make_shared<const ProblemSpec>(std::move(problem));
    job.spec.shape = {6, 4};
    return blank_result(job).axes;
  };
  EXPECT_EQ(axes(R"("M", "R")", R"("R", "M")"), std::nullopt);
  EXPECT_EQ(axes(R"("...", "R")", R"("...", "R")"), std::nullopt);
  EXPECT_EQ(axes(R"("M", "R")", R"("M")"), (Shape{6, 4}));
  EXPECT_EQ(axes(R"("M", "R")", R"("M*R")"), (Shape{6, 4}));
  EXPECT_EQ(axes(R"("...", "R")", R"("R")"), (Shape{6, 4}));
}

TEST(Contract, GivesEachCaseItsTensors) {
  const Task task = parse_contract(std::string(kPooling), "task.json");
  EXPECT_EQ(task.tensors, "x is [N, H, W], y is [N, H/k, W], total is [1]");
  const Geometry geometry = case_geometry(task, {.shape = {2, 12, 5}, .params = {1, 3}});
  EXPECT_EQ(geometry.signature.outputs.at(0).shape, (Shape{2, 4, 5}));
  EXPECT_EQ(geometry.signature.outputs.at(1).shape, Shape{1});
  EXPECT_EQ(std::pair(geometry.lines.length, geometry.lines.stride), std::pair(12L, 5L));
  const auto refusal = [&](const Case& spec) {
    return usage_error([&] { case_geometry(task, spec); });
  };
  EXPECT_TRUE(has(refusal({.shape = {2, 12, 5}, .params = {1, 5}}), "5 does not divide 12"));
  EXPECT_TRUE(has(refusal({.shape = {2, 12, 5}, .params = {1, 1.5}}), "whole number from 1 to"));
  EXPECT_TRUE(has(refusal({.shape = {2, 12}, .params = {1, 2}}), "[N, H, W]"));
  EXPECT_TRUE(
      has(refusal({.shape = {2, 12, 5}, .params = {1, 2}, .dtype = KJ_FLOAT16}), "float32"));
}

TEST(Contract, AMistakeIsNamed) {
  const std::vector<std::array<std::string, 3>> mistakes{
      {"\"pool\"", "\"../pool\"", "ASCII letters"},
      {"\"axes\"", "\"axis\"", "did you mean \"axes\""},
      {"H/k", "H/gain", "unknown axis or whole parameter \"gain\""},
      {"\"total\"", "\"x\"", "\"x\" is repeated"},
      {"\"default\": 2", "\"default\": 0", "k needs a \"default\""},
      {"[1]", "[]", "a list of 1 to 8"},
      {"\"line\": \"H\"", "\"line\": \"C\"", "size of the first input"},
      {"\"line\": \"H\"", "\"dtypes\": [\"int32\"]", "float32, float16 or bfloat16"},
      {"\"line\": \"H\"", "\"schema_version\": 2, \"later\": 0", "1 for this kjudge"}};
  for (const auto& [right, wrong, cause] : mistakes) {
    std::string text(kPooling);
    text.replace(text.find(right), right.size(), wrong);
    const std::string error = usage_error([&] { parse_contract(text, "task.json"); });
    EXPECT_TRUE(error.starts_with("task.json: ")) << error;
    EXPECT_TRUE(has(error, cause));
  }
}

class AddedTasks : public OnEachDevice {
 protected:
  void SetUp() override {
    OnEachDevice::SetUp();
    fs::copy(source_path("examples/rms_norm"), path("my task"));
  }
  static std::string extension() { return device() == "cuda" ? ".cu" : ".cpp"; }
};

TEST_P(AddedTasks, TheExampleTellsRightFromWrong) {
  ASSERT_EQ(kjudge("new 'my task' right" + extension()).status, 0);
  EXPECT_TRUE(has(read("right" + extension()), "inputs[1] is weight"));
  // Only the edge checks tell the usual eps from the one that is passed.
  shell(fmt::format("sed 's/call->params.0./1e-5/' right{0} >fixed_eps{0}", extension()));
  const Record record = judged(fmt::format(
      "run 'my task/' --suite quick --submission right{0} --submission fixed_eps{0} {1}",
      extension(), sandbox_unavailable().empty() ? "--sandbox" : ""));
  EXPECT_EQ(verdicts(record), (Words{"accepted", "wrong_answer"}));
  EXPECT_EQ(record.results.at(0).task, "rms_norm");
  EXPECT_GT(record.results.at(0).cases.back().timing.value_or(Timing()).floor_us, 0);
  const std::vector<CaseResult>& cases = record.results.at(1).cases;
  const auto wrong = std::ranges::find(cases, Verdict::kWrongAnswer, &CaseResult::verdict);
  ASSERT_NE(wrong, cases.end());
  EXPECT_EQ(wrong->id, "9x130-eps=0.5");
  EXPECT_EQ(shell(wrong->replay).status, 1);

  for (const char* dtype : {"float16", "bfloat16"}) {
    const Record halves = judged(
        fmt::format("check rms-norm --task-folder 'my task' --suite quick --device {} --dtype {}",
                    device(), dtype));
    EXPECT_EQ(verdicts(halves), Words{"accepted"});
    EXPECT_EQ(halves.results.at(0).submission.name, "baseline");
  }
}

TEST_P(AddedTasks, AFaultInTheFolderIsTheOrganisersError) {
  const auto expect_refusal = [&](const std::string& change, const std::string& cause) {
    const Ran ran = shell(
        fmt::format("(cd 'my task' && {}); $KJUDGE check 'my task' --device {}", change, device()));
    EXPECT_EQ(ran.status, 2);
    EXPECT_TRUE(has(ran.err, cause));
  };
  expect_refusal("echo '#error unfinished' >reference.cpp; : | tee baseline.c*", "unfinished");
  expect_refusal("rm baseline.c*", "has no baseline" + extension());
  EXPECT_TRUE(has(kjudge("new 'my task' mine" + extension()).err, "so it takes no " + extension()));
  write("in/a/rms_norm" + extension(), "");
  EXPECT_TRUE(has(kjudge("batch in --task-folder 'my task' --out 'my task/out'").err,
                  "--out lies inside the folder"));
  expect_refusal("rm config.json", "config.json");
}

TEST_P(AddedTasks, AReplayKeepsItsCasesTolerance) {
  write("my task/config.json",
        R"({"task": "rms_norm", "cases": [{"shape": [8, 64], "tolerance": {"atol": 0.25}}]})");
  shell(fmt::format("sed 's/call->params.0./1e3/' 'my task/baseline{0}' >wrong{0}", extension()));
  const CaseResult failed =
      judged("check 'my task' --submission wrong" + extension()).results.at(0).cases.at(0);
  EXPECT_TRUE(has(failed.message, "± 0.25"));
  EXPECT_TRUE(has(shell(failed.replay).out, "± 0.25"));
}

TEST_P(AddedTasks, WinOverABuiltInTaskOfTheirName) {
  shell("sed -i s/rms_norm/elu_glu/ 'my task'/*.json; cp -r 'my task' twin");
  const std::string command = "check elu_glu --suite quick --task-folder 'my task' --device ";
  const Result result = judged(command + device()).results.at(0);
  EXPECT_EQ(result.verdict, Verdict::kAccepted);
  EXPECT_EQ(result.cases.at(0).inputs.at(1).name, "weight");
  EXPECT_TRUE(has(kjudge(command + device() + " --task-folder twin").err, "is taken by my task"));
}

TEST_P(AddedTasks, ARecordTellsAnEditedReferenceOrBaseline) {
  const auto hashes = [&] {
    const Result result = judged("check 'my task' --shape 2x8 --device " + device()).results.at(0);
    return std::pair(result.reference_sha256.value_or(""), result.baseline_sha256.value_or(""));
  };
  shell(R"((cd 'my task'; mkdir detail; touch beside.h unused.h detail/below.h ../common.h
            printf '#include "%s"\n' beside.h detail/below.h ../common.h >>reference.cpp))");
  const auto first = hashes();
  shell("echo '// edited' >>'my task/unused.h'");
  shell("echo '// edited' >>'my task/baseline" + extension() + "'");
  const auto second = hashes();
  EXPECT_EQ(second.first, first.first);
  EXPECT_NE(second.second, first.second);
  std::set<std::string> references{first.first};
  for (const std::string file :
       {"reference.cpp", "task.json", "beside.h", "detail/below.h", "../common.h"}) {
    shell("echo '// edited' >>'my task/" + file + "'");
    EXPECT_TRUE(references.insert(hashes().first).second) << file;
  }
  const auto last = hashes();
  shell("mv 'my task' moved");
  const Result moved = judged("check ./moved --shape 2x8 --device " + device()).results.at(0);
  EXPECT_EQ(moved.reference_sha256, last.first);
  EXPECT_EQ(moved.baseline_sha256, last.second);
}

INSTANTIATE_TEST_SUITE_P(, AddedTasks, both_devices(), ByName());

}  // namespace
}  // namespace kjudge::testing
