// Runs with users' submissions: several at once, failing, interrupted and replayed.
#include <fmt/core.h>

#include "helpers.hpp"
#include "record/record_json.hpp"

namespace kjudge::testing {
namespace {

class Submissions : public OnEachDevice {
 protected:
  static std::string named(const std::string& stem) {
    return stem + (device() == "cuda" ? ".cu" : ".cpp");
  }
  static std::string pitfall(const std::string& name) {
    return " --submission " + submission_for(device(), "pitfalls/" + name + ".cpp");
  }

  /// An elu_glu that runs `statement` before it does the right thing.
  std::string right_after(const std::string& stem, const std::string& statement) const {
    write(named(stem),
          fmt::format(
              "#include <unistd.h>\n#include <cstdio>\n#include <cstdlib>\n#include \"{}\"\n"
              "kj_status kj_solve(const kj_call* call) {{ {}; return solve_rightly(call); }}\n",
              source_path("tests/submissions/portable.hpp").string(), statement));
    return " --submission " + named(stem);
  }

  /// Sends the signal once the second case hangs, then says which of its processes still live.
  Ran stop_with(const std::string& signal) const {
    write("two.json", R"({"task": "elu_glu", "cases": [{"shape": [2]}, {"shape": [4]}]})");
    const std::string hang = fmt::format(
        R"(if (EluGlu(call).count == 2 && system("setsid sleep 60 & echo $! $PPID >{0}.part; mv {0}.part {0}") == 0) sleep(60))",
        path("pids").string());
    return shell(fmt::format(R"(
        TMPDIR=$PWD $KJUDGE check --config two.json --json record.json {} &
        for i in $(seq 600); do [ -e pids ] || sleep 0.1; done
        kill -{} $!; wait $!; echo "status $?"
        for pid in $(cat pids); do
          for i in $(seq 50); do [ ! -e /proc/$pid ] || sleep 0.1; done
          [ -e /proc/$pid ] && echo "alive" || echo "gone"
        done)",
                             right_after("hangs", hang), signal));
  }
};

TEST_P(Submissions, AFailureCostsNobodyElse) {
  write(named("broken"), "int f() { return undeclared_name; }");
  write(named("empty"), "");
  Ran ran;
  const Record record = judged_with_shared_cache(
      "run elu_glu --shape 64x1024 --author 张三" + pitfall("illegal_address") +
          pitfall("exits_with_zero") + " --submission " + named("broken") + " --submission " +
          named("empty") + pitfall("honest_several_launches") + " --submission optimized",
      &ran);
  EXPECT_EQ(ran.status, 1);
  EXPECT_TRUE(record.complete);
  EXPECT_EQ(verdicts(record), (Words{"runtime_error", "runtime_error", "compile_error",
                                     "compile_error", "accepted", "accepted"}));
  EXPECT_TRUE(has(ran.out, "undeclared_name"));
  EXPECT_TRUE(has(ran.out, "does not define kj_solve"));
  EXPECT_TRUE(has(ran.out, "elu_glu: ranking"));
  EXPECT_EQ(record.results.at(4).submission.author, "张三");
  EXPECT_EQ(record.results.at(5).submission.author, record.results.at(5).submission.name);
}

TEST_P(Submissions, CasesAfterACrashAreStillJudged) {
  write("three.json",
        R"({"task": "elu_glu", "cases": [{"shape": [2]}, {"shape": [4]}, {"shape": [6]}]})");
  const Result result =
      judged("check --config three.json" +
             right_after("a", R"(if (EluGlu(call).count == 2) puts("last words"), abort())"))
          .results.at(0);
  EXPECT_EQ(result.cases.at(1).verdict, Verdict::kRuntimeError);
  EXPECT_EQ(result.cases.at(1).printed, "last words\n");
  EXPECT_EQ(result.cases.at(2).verdict, Verdict::kAccepted);
}

TEST_P(Submissions, FilesOfOneNameKeepTheirOwnBuildsInConcurrentRuns) {
  const std::string both =
      right_after("good/kernel", "") + right_after("bad/kernel", "if (call) return KJ_OK");
  shell(fmt::format(
      "for i in 1 2 3; do $KJUDGE check elu_glu --shape 8 {} --json $i.json & done; wait", both));
  for (const char* name : {"1.json", "2.json", "3.json"}) {
    EXPECT_EQ(verdicts(parse_record(read(name))), (Words{"accepted", "wrong_answer"}));
  }
  const Record cached = judged("check elu_glu --shape 8" + both);
  EXPECT_EQ(verdicts(cached), (Words{"accepted", "wrong_answer"}));
  EXPECT_EQ(cached.results.at(1).submission.name, named("bad/kernel"));
}

TEST_P(Submissions, AWrongAnswerIsShrunkAndItsReplayRepeatsIt) {
  const CaseResult first =
      judged_with_shared_cache("run elu_glu --shape 37x2050 --param alpha=-2 --distribution wide" +
                               pitfall("drops_the_tail"))
          .results.at(0)
          .cases.at(0);
  EXPECT_EQ(first.mismatch.value_or(Mismatch()).index, (std::vector<int64_t>{36, 1024}));
  EXPECT_EQ(first.mismatch.value_or(Mismatch()).smallest_shape, (std::vector<int64_t>{1, 2}));
  EXPECT_EQ(shell(first.replay + " --json again.json").status, 1);
  EXPECT_EQ(parse_record(read("again.json")).results.at(0).cases.at(0).id, "1x2-alpha=-2-wide");
}

TEST_P(Submissions, AFailureOnALateCallReplaysWithTheSameValues) {
  const CaseResult first =
      judged_with_shared_cache("run elu_glu --shape 2000" + pitfall("fails_now_and_then"))
          .results.at(0)
          .cases.at(0);
  EXPECT_EQ(shell(first.replay + " --json again.json").status, 1);
  EXPECT_EQ(parse_record(read("again.json")).results.at(0).cases.at(0).message, first.message);
}

TEST_P(Submissions, AFailureThatNeedsEarlierCasesReplaysThem) {
  write("two.json", R"({"task": "elu_glu", "cases": [{"shape": [2]}, {"shape": [4]}]})");
  write(named("stale"),
        fmt::format(R"(#include <kjudge.h>
#include <cstdlib>
#define kj_solve solve_rightly
#include "{}"
#undef kj_solve
kj_status kj_solve(const kj_call* call) {{
  static const int64_t size = kj_elements(call->outputs);
  if (size != kj_elements(call->outputs)) abort();
  return solve_rightly(call);
}})",
                    source_path("baselines/" + device() + "/" + named("elu_glu")).string()));
  const std::string stale = " --submission " + named("stale");
  for (const char* cases :
       {"--config two.json", "--config two.json --case 2-float16 --shape 6 --shape 8",
        "elu_glu --shape 2 --shape 4 --param alpha=0.5 --distribution wide"}) {
    const CaseResult failed =
        judged(fmt::format("check {} --dtype float16{}", cases, stale)).results.at(0).cases.at(1);
    EXPECT_TRUE(has(failed.replay, "--dtype float16"));
    EXPECT_TRUE(has(failed.message, "did not fail when run alone"));
    EXPECT_EQ(shell(failed.replay + " --json again.json").status, 1) << cases;
    EXPECT_EQ(parse_record(read("again.json")).results.at(0).cases.at(1).id, failed.id);
  }
}

TEST_P(Submissions, TheEnvironmentHoldsNoSecret) {
  const std::string peeks = right_after("a", R"(if (getenv("MY_TOKEN")) return KJ_FAILED)");
  EXPECT_EQ(shell("MY_TOKEN=secret $KJUDGE check elu_glu --shape 8" + peeks).status, 0);
}

TEST_P(Submissions, CtrlCKeepsFinishedCasesAndLeavesNoProcess) {
  EXPECT_TRUE(has(stop_with("INT").out, "status 130\ngone\ngone\n"));
  const Record record = parse_record(read("record.json"));
  EXPECT_FALSE(record.complete);
  EXPECT_NE(record.results.at(0).verdict, Verdict::kAccepted);
  EXPECT_EQ(record.results.at(0).cases.at(0).verdict, Verdict::kAccepted);
  EXPECT_EQ(record.results.at(0).not_run, Words{"4"});
  EXPECT_EQ(shell("ls -d kjudge-*").out, "");
}

TEST_P(Submissions, CtrlCBeforeTheFirstCaseSaysThatTheRunWasCutShort) {
  const std::string hang =
      fmt::format(R"(if (system("touch {}") == 0) sleep(60))", path("began").string());
  shell(fmt::format(R"($KJUDGE check elu_glu --json record.json {} &
                       for i in $(seq 600); do [ -e began ] || sleep 0.1; done; kill -INT $!; wait)",
                    right_after("hangs", hang)));
  const Result result = parse_record(read("record.json")).results.at(0);
  EXPECT_EQ(result.verdict, Verdict::kSkipped);
  EXPECT_TRUE(has(result.message, "cut short"));
}

TEST_P(Submissions, OnlyAVariableThatIsNamedIsPassedOn) {
  const Ran ran =
      shell("FIRST=1 THIRD=3 $KJUDGE check elu_glu --shape 2 --json - --env FIRST --env SECOND=2" +
            right_after("prints", R"(if (system("echo $FIRST,$SECOND,$THIRD.")) abort())"));
  EXPECT_TRUE(has(parse_record(ran.out).results.at(0).cases.at(0).printed, "1,2,.\n"));
  EXPECT_TRUE(has(kjudge("check elu_glu --env NOT_SET_HERE").err, "it is not set here"));
}

TEST_P(Submissions, AKernelForOneDtypeIsToldSoAndItsReplayKeepsTheDtype) {
  const Result result =
      judged("check elu_glu --shape 4x8 --dtype float16" +
             right_after("float32_only", "if (call->inputs[0].dtype != KJ_FLOAT32) return KJ_OK"))
          .results.at(0);
  EXPECT_TRUE(
      has(result.message, "This case is float16, and the same case is accepted in float32"));
  EXPECT_TRUE(has(shell(result.cases.at(0).replay).out, "wrong_answer"));
}

TEST_P(Submissions, WithoutSharedMemoryTheVerdictsAreTheSameAndTheRecordSaysSo) {
  const Ran ran = shell("KJUDGE_NO_IPC=1 $KJUDGE run elu_glu --shape 33x70 --json -" +
                        right_after("right", "") + pitfall("writes_past_the_output"));
  const Record record = parse_record(ran.out);
  EXPECT_EQ(verdicts(record), (Words{"accepted", "rule_violation"}));
  EXPECT_TRUE(has(record.results.at(0).cases.at(0).warnings.back(), "went through the host"));
}

TEST_P(Submissions, KillingTheJudgeLeavesNoProcessAndTheOldRecord) {
  write("record.json", "old");
  EXPECT_TRUE(has(stop_with("KILL").out, "status 137\ngone\ngone\n"));
  EXPECT_EQ(read("record.json"), "old");
}

INSTANTIATE_TEST_SUITE_P(, Submissions, both_devices(), ByName());

using CtrlC = InFolder;

TEST_F(CtrlC, WhileTheWorkerIsPausedStillWritesTheRecord) {
  fs::copy(source_path("examples/rms_norm"), path("task"));
  fs::copy(path("task/baseline.cpp"), path("mine.cpp"));
  // The baseline's first call hangs, and the worker is paused for it.
  write("task/baseline.cpp", fmt::format(R"(#include <kjudge.h>
#include <cstdlib>
kj_status kj_solve(const kj_call*) {{ return system("touch {}; sleep 60") ? KJ_FAILED : KJ_OK; }})",
                                         path("began").string()));
  const Ran ran = shell(R"($KJUDGE check task/ --submission mine.cpp --json record.json &
      for i in $(seq 600); do [ -e began ] || sleep 0.1; done; kill -INT $!; wait $!)");
  EXPECT_EQ(ran.status, 130) << ran.err;
  EXPECT_FALSE(parse_record(read("record.json")).complete);
}

using Blame = InFolder;

TEST_F(Blame, ACaseThatFailsWithoutTheSubmissionIsTheJudgesError) {
  write(
      "strict.json",
      R"({"task": "softmax2d", "tolerance": {"atol": 1e-30}, "cases": [{"shape": [2, 9, 3, 3]}]})");
  Ran ran;
  const Result strict = judged("check --config strict.json --device cpu", &ran).results.at(0);
  EXPECT_EQ(ran.status, 3);
  EXPECT_EQ(strict.verdict, Verdict::kJudgeError);
  EXPECT_TRUE(has(strict.message, "the baseline failed"));
  const Result slow =
      judged("check robust_scale_gate --shape 4096x4096 --timeout 0.3 --device cpu").results.at(0);
  EXPECT_EQ(slow.verdict, Verdict::kJudgeError);
  EXPECT_TRUE(has(slow.message, "--timeout"));
}

}  // namespace
}  // namespace kjudge::testing
