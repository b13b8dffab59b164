// kjudge batch, from the outside.
#include <fmt/core.h>

#include "helpers.hpp"
#include "record/record_json.hpp"
#include "support/text.hpp"

namespace kjudge::testing {
namespace {

using ByPath = std::map<std::string, std::string>;

class Batches : public InFolder {
 protected:
  void SetUp() override {
    if (const std::string why = sandbox_unavailable(); !why.empty()) GTEST_SKIP() << why;
    write("tiny.json", R"({"task": "elu_glu", "checks": [{"shape": [3, 4]}]})");
  }

  /// An elu_glu that builds in a moment, and does `statement` first.
  void write_entry(const std::string& name, const std::string& statement = "") const {
    write("in/" + name, fmt::format(R"(#include <kjudge.h>
#include <unistd.h>
#if __has_include("mine.h")
#include "mine.h"
#endif
kj_status kj_solve(const kj_call* call) {{
  {};
  const int64_t half = call->outputs[0].shape[call->outputs[0].ndim - 1];
  for (int64_t i = 0; i < kj_elements(call->outputs); ++i) {{
    const float* x = kj::input(call) + i + i / half * half;
    kj::output(call)[i] = (x[0] > 0 ? x[0] : __builtin_expm1f(x[0])) * x[half];
  }}
  return KJ_OK;
}})",
                                    statement));
  }

  static std::string command(const std::string& more) {
    return "TMPDIR=$PWD $KJUDGE batch in --config tiny.json " + more;
  }
  Ran batch(const std::string& more = "") const { return shell(command("--out out " + more)); }

  ByPath gather(const std::function<std::string(const Record&)>& field,
                const std::string& folder = "out") const {
    ByPath found;
    for (const fs::path& file : fs::directory_iterator(path(folder))) {
      if (file.extension() != ".json") continue;
      const Record record = parse_record(read(file));
      EXPECT_TRUE(record.complete);
      EXPECT_TRUE(found.emplace(record.batch.value_or(BatchMark()).path, field(record)).second);
    }
    return found;
  }
  static std::string verdict(const Record& record) { return verdicts(record).at(0); }
  static std::string author(const Record& record) { return record.results.at(0).submission.author; }
  static std::string run_id(const Record& record) { return record.run_id; }
};

TEST_F(Batches, EachSubmissionGetsARecordThatTheLeaderboardReads) {
  write("tiny.json", R"({"task": "elu_glu", "cases": [{"shape": [64, 64]}]})");
  write_entry("a/elu_glu.cpp");
  write_entry("张三 $(x)/EluGlu v2.cpp", "return KJ_OK");
  write_entry("c/elu_glu.cpp", "\n#include \"../a/elu_glu.cpp\"\n");
  write_entry("d/elu_glu \".cpp");
  write_entry("d/notes.cpp");
  fs::create_symlink("../a/elu_glu.cpp", path("in/d/elu_glu.cpp"));
  fs::create_symlink("stdint.h", path("in/a/stdint.h"));
  fs::create_directory_symlink("a", path("in/e"));
  const Ran ran = batch();
  EXPECT_EQ(ran.status, 1) << ran.err;
  EXPECT_EQ(gather(verdict), (ByPath{{"a/elu_glu.cpp", "accepted"},
                                     {"张三 $(x)/EluGlu v2.cpp", "wrong_answer"},
                                     {"c/elu_glu.cpp", "compile_error"},
                                     {"d/elu_glu \".cpp", "compile_error"}}));
  for (const char* part :
       {"d/notes.cpp: neither", "d/elu_glu.cpp: it is a link", "e: links are not"})
    EXPECT_TRUE(has(ran.err, part));
  EXPECT_TRUE(
      has(ran.out, "4 records, 4 of them new: 1 accepted, 1 wrong_answer, 2 compile_error"));
  EXPECT_TRUE(has(shell("cat out/c_*").out, "No such file"));
  const Ran board = kjudge("leaderboard out");
  EXPECT_EQ(board.status, 0) << board.err;
  for (const char* part : {"张三 $(x)", "wrong_answer", "compile_error"})
    EXPECT_TRUE(has(board.out, part));
  EXPECT_FALSE(has(board.out, "not in the standings"));  // as a refusal's own board would be
}

TEST_F(Batches, OnlyWhatIsNewOrChangedIsJudgedAgain) {
  for (const char* name : {"same", "edited", "header", "damaged", "gone"})
    write_entry(name + std::string("/elu_glu.cpp"));
  ASSERT_EQ(batch().status, 0);
  const ByPath before = gather(run_id);
  shell("mv in moved; cp -r moved in; mv out before; cp -r before out");  // times do not count
  EXPECT_EQ(batch("--dry-run").out, "");
  EXPECT_TRUE(has(batch("--dry-run --seed 1").out, "changed     same/elu_glu.cpp"));

  write_entry("edited/elu_glu.cpp", "return KJ_UNSUPPORTED");
  write("in/header/mine.h", "#error\n");
  write_entry("new/elu_glu.cpp");
  write("names.json", R"({"./same/": "renamed", "typo": "nobody"})");
  shell("truncate -s 100 out/damaged_*; rm -r in/gone");
  const Ran ran = batch("--authors names.json");
  for (const char* part : {"gone_elu_glu_cpp", "match no submission: typo"})
    EXPECT_TRUE(has(ran.err, part));
  EXPECT_TRUE(has(ran.out, "5 records, 4 of them new: 3 accepted, 1 unsupported, 1 compile_error"));
  EXPECT_EQ(gather(run_id).at("same/elu_glu.cpp"), before.at("same/elu_glu.cpp"));
  EXPECT_EQ(gather(author).at("same/elu_glu.cpp"), "renamed");

  EXPECT_TRUE(has(batch().err, "give --authors as before"));
  write("in/same/prompt.txt", "Make it fast.");
  EXPECT_TRUE(has(batch("--authors layout").out, "5 records, 0 of them new"));
  EXPECT_EQ(gather(author).at("same/elu_glu.cpp"), "same");
  EXPECT_TRUE(has(shell("cat out/same_*").out, R"("has_prompt": true)"));

  shell(R"(sed -i 's/"device_name": .*/"device_name": "another",/' out/*.json)");
  const Ran elsewhere = batch("--seed 1");
  EXPECT_EQ(elsewhere.status, 2);
  EXPECT_TRUE(has(elsewhere.err, "holds records from another"));
}

TEST_F(Batches, AnOutdatedRecordLeavesTheLeaderboardButIsNotLost) {
  write_entry("a/elu_glu.cpp");
  write("in/a/include/.wait.h", "");
  write("in/a/mine.h", "#include \"include/.wait.h\"\n");
  ASSERT_EQ(batch().status, 0);
  const ByPath before = gather(run_id);
  write("in/a/include/.wait.h", "static int waited = sleep(60);\n");
  shell(
      command("--out out & for i in $(seq 3000); do ls out/*.json || break; sleep 0.02; done;"
              "kill $!; wait"));
  EXPECT_EQ(gather(run_id), ByPath());
  write("in/a/include/.wait.h", "");
  EXPECT_TRUE(has(batch().out, "1 record, 0 of them new"));
  EXPECT_EQ(gather(run_id), before);
}

TEST_F(Batches, NoEntryIsLostOrGivenToAnother) {
  const std::string entry = "class ModelNew: pass\n";
  const std::string pair = entry + "class Model: pass\ndef get_inputs(): pass\n";
  for (const auto& [name, text] : ByPath{{"S1/both/a.py", pair},
                                         {"S1/both/elu_glu.cpp", "kj_solve"},
                                         {"S1/both/old/a.py", pair},
                                         {"S1/both/task.json", "{}"},
                                         {"S1/both/old/elu_glu.py", entry},
                                         {"S1/deep/src/a.py", pair},
                                         {"S1/template.py", pair},
                                         {"S1/two/a.py", pair},
                                         {"S1/two/elu_glu.py", entry},
                                         {"late/run_code.py", ""},
                                         {"late/max/fast_elu_glu.py", entry},
                                         {"S1/empty/README", ""},
                                         {"S1/native/elu_glu.cpp", "kj_solve"},
                                         {"example/001-example/a.py", pair},
                                         {"extension/a.py", pair},
                                         {"extension/src/softmax2d_kernel.cpp", ""},
                                         {"fred/v1/elu_glu.cpp", ""},
                                         {"gina/v1/elu_glu.cpp", ""},
                                         {"kim/bench_elu_glu.py", ""},
                                         {"kim/elu_glu_v2.py", entry},
                                         {"kim/mine.py", entry},
                                         {"round/a.py", pair},
                                         {"round/lee/elu_glu.cpp", "kj_solve"},
                                         {"stray/elu_glu.cpp", "kj_solve"},
                                         {"stray/run_code.py", ""}}) {
    write("in/" + name, text);
  }
  for (const char* link : {"S1/both/loop.py", "S1/empty/run_code.py", "kim/elu_glu.py"})
    fs::create_symlink(fs::path(link).filename(), path("in") / link);
  const Ran ran = batch("--dry-run --device cpu | cut -c13-");
  EXPECT_EQ(ran.out,
            "S1/both (both, by both)\n"
            "S1/both/elu_glu.cpp (elu_glu, by both)\n"
            "S1/deep/src (src, by deep)\n"
            "S1/empty (empty, by empty)\n"
            "S1/native/elu_glu.cpp (elu_glu, by native)\n"
            "S1/two (two, by two)\n"
            "extension (extension, by extension)\n"
            "fred/v1/elu_glu.cpp (elu_glu, by v1)\n"
            "gina/v1/elu_glu.cpp (elu_glu, by v1)\n"
            "kim/elu_glu_v2.py (elu_glu, by kim)\n"
            "late/max/fast_elu_glu.py (elu_glu, by max)\n"
            "round/lee/elu_glu.cpp (elu_glu, by lee)\n"
            "stray/elu_glu.cpp (elu_glu, by stray)\n");
  for (const char* part :
       {"example: it is", "kim/mine.py: neither", "kim/elu_glu.py: it is a link",
        "round: its own Python", "S1: its own Python", "apart: fred/v1 and gina/v1"})
    EXPECT_TRUE(has(ran.err, part));
}

TEST_F(Batches, LargeSourcesGoFirstAndTheRestInOrder) {
  write_entry("a/elu_glu.cpp");
  write_entry("b/elu_glu.cpp", "(void)0");
  write_entry("c/elu_glu.cpp", std::string(5000, ' '));
  const Ran ran = batch("--jobs 1");
  const auto place = [&](const char* id) { return (ran.out + ran.err).find(id); };
  EXPECT_LT(place("c/elu_glu.cpp"), place("a/elu_glu.cpp")) << ran.out << ran.err;
  EXPECT_LT(place("a/elu_glu.cpp"), place("b/elu_glu.cpp"));
}

TEST_F(Batches, NamesThatAreNotUtf8StayApart) {
  write_entry("\xd5\xc5/elu_glu.cpp");
  write_entry("\xc0\xee/elu_glu.cpp");
  EXPECT_EQ(batch().status, 0);
  EXPECT_TRUE(has(batch().out, "2 records, 0 of them new"));
  for (const char* name : {R"(\xd5\xc5)", R"(\xc0\xee)"})
    EXPECT_TRUE(has(kjudge("leaderboard out").out, name));
  write("\xe9/a.py", "");
  for (const char* words : {"elu_glu --submission", "--submission torch:eager --reference"})
    EXPECT_TRUE(has(kjudge(fmt::format("run {} */a.py", words)).err, "must be UTF-8"));
}

TEST_F(Batches, OneStrayFileDoesNotChooseTheDevice) {
  for (const char* name : {"a/elu_glu.cpp", "b/elu_glu.cpp", "c/elu_glu.cu"}) write_entry(name);
  write("in/S1/1/README", "");
  EXPECT_TRUE(has(batch("--dry-run").err, "need --device cuda: c/elu_glu.cu"));
  for (const char* name : {"d/elu_glu.py", "e/elu_glu.py"}) write_entry(name);
  EXPECT_TRUE(has(batch("--dry-run").err, "need --device cpu: a/elu_glu.cpp"));
}

TEST_F(Batches, SurvivesKillsWithTheSameVerdicts) {
  const Words faults{"", "return KJ_OK", "", "__builtin_trap()", "", ""};
  for (size_t i = 0; i < 12; ++i)
    write_entry(fmt::format("{:02}/elu_glu.cpp", i),
                i == 4 ? "sleep(60)" : faults[i % faults.size()]);
  const Ran ran =
      shell(fmt::format(R"(
      for records in 1 4 8; do
        {} >/dev/null &
        for i in $(seq 3000); do [ $(ls out | wc -l) -lt $records ] || break; sleep 0.02; done
        kill -KILL $!; wait $!; echo "status $?"
      done
      {} >/dev/null; echo "status $?"
      ls -d kjudge-*; grep -ls TMPDIR=$PWD/ /proc/*/environ)",
                        command("--out out --timeout 2"), command("--out out --timeout 2")));
  EXPECT_EQ(ran.out, "status 137\nstatus 137\nstatus 137\nstatus 1\n");
  ByPath expected;
  const Words verdicts{"accepted",      "wrong_answer", "accepted",
                       "runtime_error", "accepted",     "accepted"};
  for (size_t i = 0; i < 12; ++i)
    expected[fmt::format("{:02}/elu_glu.cpp", i)] =
        i == 4 ? "time_limit" : verdicts[i % verdicts.size()];
  EXPECT_EQ(gather(verdict), expected);
}

TEST_F(Batches, ContestFoldersAndKernelBenchSamplesAreJudged_py) {
  if (const std::string why = pytorch_unavailable("cpu"); !why.empty()) GTEST_SKIP() << why;
  const auto model = [](const std::string& name, const std::string& value) {
    return fmt::format(
        "import torch\nclass {}(torch.nn.Module):\n    def forward(self, x):\n        return {}\n",
        name, value);
  };
  const std::string reference = model("Model", "x.relu()") +
                                "def get_inputs(): return [torch.randn(64)]\n"
                                "def get_init_inputs(): return []\n";
  write("in/S1/7/a_torch.py", reference);
  write("in/S1/7/limits.py", "LEAST = 0\n");
  write("in/S1/7/a_cuda.py", "import limits\n" + model("ModelNew", "x.clamp(min=limits.LEAST)"));
  write("in/S1/8/a_cuda.py", model("ModelNew", "x"));
  write("in/S1/9/a_torch.py", reference);
  fs::create_symlink("../7/a_cuda.py", path("in/S1/9/a_cuda.py"));
  write("problems/level1/19_ReLU.py", reference);
  write("problems/level1/1_Other.py", "");
  write("in/run/level_1_problem_19_sample_0_kernel.py", model("ModelNew", "x.abs()"));
  write("in/run/level_2_problem_19_sample_0_kernel.py", model("ModelNew", "x"));
  EXPECT_TRUE(has(batch().err, "--problems"));
  EXPECT_TRUE(has(batch("--problems in").err, "nor any other sample's problem"));
  const Ran ran = batch("--problems problems --device cpu --declared-only");
  EXPECT_EQ(ran.status, 3) << ran.err;
  const auto summary = [](const Record& record) {
    return join({author(record), record.results.at(0).task, verdict(record)}, " ");
  };
  EXPECT_EQ(gather(summary),
            (ByPath{{"S1/7", "7 7 accepted"},
                    {"S1/8", "8 8 compile_error"},
                    {"S1/9", "9 9 compile_error"},
                    {"run/level_1_problem_19_sample_0_kernel.py", "run 19_ReLU wrong_answer"},
                    {"run/level_2_problem_19_sample_0_kernel.py",
                     "run level_2_problem_19 judge_error"}}));
  // The folders with a reference and the sample share one, and the rest have none.
  const std::string board = kjudge("leaderboard out").out;
  for (const char* part : {" 1/1 ", "19_sample_0_kernel.py"}) EXPECT_TRUE(has(board, part));

  // To Slurm's last job, a judge_error is no missing shard.
  const Ran collected = shell(
      shell_quote(source_path("scripts/slurm/collect.sh").string()) +
      " $KJUDGE . 2 out again in --out out --config tiny.json --problems problems --device cpu"
      " --declared-only");
  EXPECT_EQ(collected.status, 3);
  for (const char* part : {"records:\n  run/level_2_problem_19", "Every shard is finished"})
    EXPECT_TRUE(has(collected.out, part));
}

TEST_F(Batches, AuthorsCanComeFromGit) {
  if (!find_program("git")) GTEST_SKIP() << "git is not installed";
  const auto commit = [&](const std::string& name, const std::string& change) {
    shell(fmt::format(
        "git init -q; {}; git add .; git -c user.name={} -c user.email=none commit -qm x", change,
        name));
  };
  write("in/S1/1/a.py", "class ModelNew: pass\nclass Model: pass\ndef get_inputs(): pass\n");
  write("in/S1/2/broken.py", "");
  write_entry("old/elu_glu.cpp");
  commit("first", "mv in/old .");
  write_entry("b/elu_glu.cpp", "1");
  commit("second", "echo >>in/S1/1/a.py; echo >in/S1/1/README");
  commit("organiser", "mv old in/moved");
  write_entry("x/elu_glu.cpp", "3");
  commit("third", ":");
  commit("fourth", "cp -r in/x in/y");
  commit("organiser", "mv in/x in/z2; mv in/y in/z1");  // no telling which is which
  write_entry("uncommitted/elu_glu.cpp", "2");
  EXPECT_EQ(batch("--authors git --dry-run").out,
            "new         S1/1 (1, by first)\n"
            "new         S1/2 (2, by first)\n"
            "new         b/elu_glu.cpp (elu_glu, by second)\n"
            "new         moved/elu_glu.cpp (elu_glu, by first)\n"
            "new         uncommitted/elu_glu.cpp (elu_glu, by uncommitted)\n"
            "new         z1/elu_glu.cpp (elu_glu, by z1)\n"
            "new         z2/elu_glu.cpp (elu_glu, by z2)\n");
  EXPECT_TRUE(has(
      shell("git clone -q --depth 1 file://$PWD c; $KJUDGE batch c --out out --authors git").err,
      "shallow"));
}

TEST_F(Batches, ShardsSplitTheTreeWhateverElseItHolds) {
  for (int i = 0; i < 40; ++i) write(fmt::format("in/{}/elu_glu.cpp", i), "");
  const std::string shards =
      "for i in 0 1 2; do " + command("--out out --dry-run --shard $i/3") + "; done";
  EXPECT_EQ(shell(shards + " | sort").out, shell(command("--out out --dry-run | sort")).out);
  const std::string second = batch("--dry-run --shard 1/3").out;
  EXPECT_GT(split(second, '\n').size(), 5);
  write("in/zz/elu_glu.cpp", "");
  write("in/00/elu_glu.cpp", "");
  EXPECT_TRUE(
      has(shell(command("--out out --dry-run --shard 1/3 | grep -v -e zz -e ' 00'")).out, second));
  EXPECT_FALSE(fs::exists(path("out")));
}

TEST_F(Batches, AMistakeStopsItBeforeAnythingIsJudged) {
  EXPECT_TRUE(has(batch().err, "cannot read in"));
  write("in/README", "");
  EXPECT_TRUE(has(batch().err, "holds no submission"));
  write_entry("a/elu_glu.cpp");
  write("list.json", "[]");
  for (const auto& [options, cause] : ByPath{{"--shard 4/4", "from 0 to N - 1"},
                                             {"--shard 1", "I/N"},
                                             {"--suite ful", "did you mean"},
                                             {"--timeout 0", "--timeout"},
                                             {"--device cuda", "need --device cpu"},
                                             {"--authors gti", "layout, git or"},
                                             {"--authors list.json", "must be an object"}}) {
    const Ran ran = batch(options);
    EXPECT_EQ(ran.status, 2) << options;
    EXPECT_TRUE(has(ran.err, cause));
  }
  EXPECT_TRUE(has(shell(command("--out tiny.json")).err, "cannot make tiny.json"));
  EXPECT_EQ(shell(R"(cp -r in 'a"b'; $KJUDGE batch 'a"b' --out out)").status, 2);
  const Ran unconfined = shell("PATH=/nowhere " + command("--out out"));
  EXPECT_EQ(unconfined.status, 3);
  EXPECT_TRUE(has(unconfined.err, "--no-sandbox"));
  EXPECT_EQ(shell("ls out").out, "");
}

}  // namespace
}  // namespace kjudge::testing
