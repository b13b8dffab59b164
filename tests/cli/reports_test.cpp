// compare, export, leaderboard and doctor --comparisons, as a user or a CI job meets them.
#include "helpers.hpp"

namespace kjudge::testing {
namespace {

class Reports : public InFolder {
 protected:
  void SetUp() override {
    write("old.json", read_file(source_path("tests/report/record_version_1.json"), SIZE_MAX));
  }
};

TEST_F(Reports, ComparingRecordsGivesAStatusThatCanGateCi) {
  EXPECT_EQ(kjudge("compare old.json old.json").status, 0);
  shell(R"(sed 's/"shape":\[64,1024\]/"shape":[64,2]/' old.json >fewer.json
           sed 's/"device_name": "/&Other /' old.json >other.json)");
  const Ran fewer = kjudge("compare old.json fewer.json --output summary.md");
  EXPECT_EQ(fewer.status, 1);
  EXPECT_EQ(fewer.out, "");
  EXPECT_TRUE(has(read("summary.md"), "| 64x1024 | **vanished** |"));
  EXPECT_EQ(kjudge("compare old.json other.json").status, 2);
  EXPECT_EQ(kjudge("compare old.json other.json --force").status, 0);
}

TEST_F(Reports, ALeaderboardNamesDamagedFilesAndShowsTheRest) {
  const std::string record = read("old.json");
  write("all/a/one.json", record);
  write("all/copy.JSON", record);
  write("all/.hidden.json", "{");
  write("all/notes.txt", "{");
  shell("ln -s .. all/a/loop");
  for (int time = 0; time < 2; ++time)  // the second time, it finds its own output
    EXPECT_EQ(kjudge("leaderboard all all/copy.JSON --output all/board.json").status, 0);
  EXPECT_TRUE(has(read("all/board.json"), R"("submissions":3,"damaged":[])"));

  write("all/a/cut.json", record.substr(0, 500));
  shell("mkfifo all/pipe.json");
  const Ran ran = kjudge("leaderboard all absent.json");
  EXPECT_EQ(ran.status, 2);
  EXPECT_TRUE(has(ran.err, "left out all/a/cut.json: parse error at line"));
  for (const char* part : {" a/cut.json: ", "pipe.json: not a plain file",
                           "absent.json: No such file", "wrong_answer"})
    EXPECT_TRUE(has(ran.out, part));
}

TEST_F(Reports, NoRecordAndNoReportIsLost) {
  write("all/one.json", read("old.json"));
  EXPECT_TRUE(has(kjudge("leaderboard all --output all/one.json").err, "would overwrite a record"));
  EXPECT_EQ(read("all/one.json"), read("old.json"));
  write("saved.json", "\xEF\xBB\xBF\r\n" + read("old.json"));
  EXPECT_TRUE(has(kjudge("leaderboard all --output saved.json").err, "would overwrite a record"));
  for (const char* report : {"board.html", "board.html", "board.json", "board.json"})
    EXPECT_EQ(kjudge(std::string("leaderboard all --output ") + report).status, 0);
  const Ran full = kjudge("export old.json --format csv --output /dev/full");
  EXPECT_EQ(full.status, 3);
  EXPECT_TRUE(has(full.out, "64x1024"));
}

TEST_F(Reports, ARecordTooLargeForTheMemoryIsNamed) {
#ifdef KJUDGE_SANITIZE
  GTEST_SKIP() << "AddressSanitizer cannot start under ulimit -v";
#endif
  write("all/huge.json", read("old.json") + std::string(size_t{64} << 20, ' '));
  write("all/small.json", read("old.json"));
  const auto limited = [&](const std::string& kib, const std::string& arguments) {
    return shell("ulimit -v " + kib + "; \"$KJUDGE\" " + arguments);
  };
  // The first limit stops the reading of the bytes, and the second their parsing.
  for (const char* kib : {"80000", "600000"}) {
    for (const char* arguments : {"export all/huge.json", "compare old.json all/huge.json",
                                  "export old.json --output all/huge.json"}) {
      const Ran ran = limited(kib, arguments);
      EXPECT_EQ(ran.status, 3) << arguments;
      EXPECT_TRUE(has(ran.err, "all/huge.json: there is not enough memory"));
    }
  }
  const Ran ranked = limited("600000", "leaderboard all");
  EXPECT_TRUE(has(ranked.err, "left out all/huge.json: there is not enough memory"));
  EXPECT_TRUE(has(ranked.out, "wrong_answer"));
}

TEST_F(Reports, APromptBesideAnEntryIsRecorded) {
  write("a/k.cpp", "no C++");
  write("a/prompt.txt", "Write a kernel.");
  write("b/k.cpp", "no C++");
  const Record record = judged("check elu_glu --submission a/k.cpp --submission b/k.cpp");
  EXPECT_EQ(record.results.at(0).submission.has_prompt, true);
  EXPECT_EQ(record.results.at(1).submission.has_prompt, false);
}

/// The "Judge" step of the workflow in docs/ci.md, run as GitHub runs it.
class Workflow : public Reports {
 protected:
  /// With a record, `kjudge run` hands that back and exits with `status`, so no GPU is needed.
  Ran judge(const std::string& record = "", int status = 0) const {
    const std::string page = read_file(source_path("docs/ci.md"), SIZE_MAX);
    const size_t start = page.find('\n', page.find("run: |"));
    write("step.sh", page.substr(start, page.find("- name:", start) - start));
    const std::string stand_in =
        "[ $1 != run ] || { cp " + record + " new.json; exit " + std::to_string(status) + "; }\n";
    write("bin/kjudge",
          "#!/bin/sh\n" + (record.empty() ? "" : stand_in) + "exec \"$KJUDGE\" \"$@\"\n");
    write("softmax2d.cu", "");
    return shell(
        "chmod +x bin/kjudge; PATH=$PWD/bin:$PATH CUDA_VISIBLE_DEVICES= "
        "GITHUB_STEP_SUMMARY=step.md bash -eo pipefail step.sh");
  }

  static std::string accepted_at(const std::string& time_us, const std::string& gpu = "H100") {
    return R"({"schema_version": 1, "environment": {"device": "cuda", "device_name": ")" + gpu +
           R"("}, "results": [{"task": "softmax2d", "verdict": "accepted", "cases": [{"shape": [8],
           "verdict": "accepted", "baseline_us": 100, "time_us": )" +
           time_us + "}]}]}";
  }
};

TEST_F(Workflow, ARegressionFailsInJunitToo) {
  write("fast.json", accepted_at("10"));
  write("slow.json", accepted_at("48"));
  EXPECT_EQ(judge("fast.json").status, 0);
  EXPECT_TRUE(has(read("junit.xml"), "<testcase"));
  EXPECT_EQ(judge("slow.json").status, 1);
  EXPECT_TRUE(has(read("junit-changes.xml"), "<failure message=\"slower: 4.800"));
  EXPECT_TRUE(has(read("step.md"), "Regressed"));
  EXPECT_EQ(judge("old.json", 3).status, 3);
}

TEST_F(Workflow, WithoutAGpuItExitsWith3AndSaysWhy) {
  EXPECT_EQ(judge().status, 3);
  EXPECT_TRUE(has(read("summary.md"), "cannot use the cuda device"));
  EXPECT_EQ(read("step.md"), read("summary.md"));
}

TEST_F(Workflow, ARecordFromAnotherGpuIsExplained) {
  write("main.json", accepted_at("10", "A100"));
  write("made.json", accepted_at("10"));
  EXPECT_EQ(judge("made.json").status, 2);
  EXPECT_TRUE(has(read("step.md"), "the old record is from A100"));
}

/// Each is a script in tests/report/readers, which exits with 77 if its tool is missing.
class Readers : public InFolder, public ::testing::WithParamInterface<std::string> {};

TEST_P(Readers, TakeOurOutput) {
  if (!find_program("python3")) GTEST_SKIP() << "python3 is not installed";
  const Ran ran = shell("python3 -B '" +
                        source_path("tests/report/readers/" + GetParam() + ".py").string() + "'");
  if (ran.status == 77) GTEST_SKIP() << ran.out;
  EXPECT_EQ(ran.status, 0) << ran.out << ran.err;
}

INSTANTIATE_TEST_SUITE_P(, Readers,
                         ::testing::Values("csv_xml_and_gbench", "markdown", "schemas", "browser"),
                         ByName());

class Duels : public OnEachDevice {
 protected:
  /// A right elu_glu, after some statements of its own.
  std::string source(const std::string& name, const std::string& statements,
                     const std::string& declarations = "") const {
    std::string file = name + (device() == "cpu" ? ".cpp" : ".cu");
    write(file, "#include <cstdlib>\n#include \"" +
                    source_path("tests/submissions/portable.hpp").string() + "\"\n" + declarations +
                    "\nkj_status kj_solve(const kj_call* call) {\n" + statements +
                    "\nreturn solve_rightly(call);\n}\n");
    return " " + file;
  }

  Ran compare(const std::string& pair) const {
    return kjudge("compare --task elu_glu --shape 16x256 --threshold 50% --device " + device() +
                  pair);
  }
};

TEST_P(Duels, TellWhichDoesFiftyTimesTheWork) {
  const std::string heavy = source("heavy", "for (int i = 0; i < 50; ++i) solve_rightly(call);");
  const Ran slower = compare(" baseline" + heavy);
  EXPECT_EQ(slower.status, 1);
  EXPECT_TRUE(has(slower.out, "Regressed: 1 slower"));
  EXPECT_TRUE(has(slower.out, "interleaved in one run"));
  const Ran faster = compare(heavy + " baseline");
  EXPECT_EQ(faster.status, 0);
  EXPECT_TRUE(has(faster.out, "No regression: 1 faster"));
  EXPECT_TRUE(has(kjudge("doctor --comparisons 2 elu_glu --shape 16x256 --threshold 50 "
                         "--submission baseline --submission" +
                         heavy)
                      .out,
                  "slower        2 (100.0%)"));
}

TEST_P(Duels, BlameALateFailureOnItsAuthor) {
  for (const auto& [fault, verdict] :
       {std::pair{"return KJ_OK;", "wrong_answer"}, {"std::abort();", "runtime_error"}}) {
    const std::string late =
        source("late", std::string("static int calls = 0; if (++calls == 25) ") + fault);
    const Ran worse = compare(" baseline" + late + " --format csv");
    EXPECT_EQ(worse.status, 1);
    EXPECT_TRUE(has(worse.out, std::string("newly_failing,,,,accepted,") + verdict));
    const Ran better = compare(late + " baseline --format csv");
    EXPECT_EQ(better.status, 0);
    EXPECT_TRUE(has(better.out, std::string("fixed,,,,") + verdict + ",accepted"));
  }
}

TEST_P(Duels, TwoThatCannotShareAProcessAreTimedApart) {
  const std::string jealous = source("jealous", R"(static bool first = true;
      if (first && std::getenv("TAKEN")) std::abort();
      first = false;
      setenv("TAKEN", "1", 1);)");
  const Ran ran = compare(jealous + jealous);
  EXPECT_TRUE(has(ran.out, "neither alone"));
  EXPECT_TRUE(has(ran.out, "allowed for drift"));
  EXPECT_TRUE(has(ran.out, "geometric mean"));
}

TEST_P(Duels, TwoVersionsKeepTheirOwnInlineVariables) {
  const auto version = [&](const std::string& number) {
    return source("v" + number, "if (version != " + number + ") return KJ_FAILED;",
                  "inline volatile int version = " + number + ";");
  };
  const Ran ran = compare(version("1") + version("2"));
  EXPECT_TRUE(has(ran.out, "interleaved in one run"));
  EXPECT_TRUE(has(ran.out, "geometric mean"));
}

TEST_P(Duels, EachSeesOnlyItsOwnWorkspace) {
  const auto asking = [&](const std::string& bytes) {
    return source("w" + bytes, "if (call->workspace_bytes != " + bytes + ") return KJ_FAILED;",
                  "size_t kj_workspace_bytes(const kj_call*) { return " + bytes + "; }");
  };
  EXPECT_TRUE(has(compare(asking("64") + asking("65536")).out, "interleaved in one run"));
}

TEST_P(Duels, AWorkspaceKeepsTheSizeThatWasFirstAskedFor) {
  const std::string growing =
      source("growing", "if (call->workspace_bytes != 64) return KJ_FAILED;",
             "size_t kj_workspace_bytes(const kj_call*) { static size_t n = 0; return n += 64; }");
  const Record record = judged("check elu_glu --shape 16x256 --submission" + growing);
  EXPECT_EQ(verdicts(record), Words{"accepted"});
}

TEST_P(Duels, DoctorCountsFalseAlarms) {
  const Ran ran =
      kjudge("doctor --comparisons 3 --shape 1x8x16x16 --threshold 25 --device " + device());
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_TRUE(has(ran.out, "3 comparisons of optimized with itself"));
  EXPECT_TRUE(has(ran.out, "false alarms                0 (0.0%)"));
  EXPECT_TRUE(has(ran.out, "smallest detectable change"));
  // The copy that is loaded second does fifty times the work, so every comparison is an alarm.
  const std::string uneven =
      source("uneven", "for (int i = 0; second && i < 50; ++i) solve_rightly(call);",
             R"(static const bool second = std::getenv("TAKEN") || setenv("TAKEN", "1", 1) != 0;)");
  EXPECT_TRUE(has(
      kjudge("doctor --comparisons 3 elu_glu --shape 16x256 --threshold 25 --submission" + uneven)
          .out,
      "false alarms                3 (100.0%)"));
}

TEST_P(Duels, KeepOneEntrysPatchesFromTheOther_py) {
  if (const std::string why = pytorch_unavailable(device()); !why.empty()) GTEST_SKIP() << why;
  const auto entry = [&](const std::string& name, const std::string& patch,
                         const std::string& elu) {
    write(name, "import torch\nF = torch.nn.functional\n" + patch +
                    "\nclass ModelNew(torch.nn.Module):\n  def forward(self, x):\n    a, b = "
                    "x.chunk(2, -1)\n    return " +
                    elu + " * b\n");
  };
  entry("a/entry.py", "F.relu = F.elu", "F.relu(a)");
  entry("b/entry.py", "", "(F.relu(a) + F.elu(-F.relu(-a)))");
  const Ran ran = compare(" a/entry.py b/entry.py");
  EXPECT_TRUE(has(ran.out, "interleaved in one run")) << ran.err;
  EXPECT_TRUE(has(ran.out, "geometric mean"));
}

TEST_P(Duels, TwoEntriesKeepTheirOwnNamesakes_py) {
  if (const std::string why = pytorch_unavailable(device()); !why.empty()) GTEST_SKIP() << why;
  const auto entry = [&](const std::string& file, const std::string& top,
                         const std::string& check) {
    write(file, "import torch\n" + top +
                    "\nclass ModelNew(torch.nn.Module):\n  def forward(self, x):\n    " + check +
                    "\n    a, b = x.chunk(2, -1)\n    return torch.nn.functional.elu(a) * b\n");
  };
  for (const std::string n : {"1", "2"}) {
    entry(n + "/built.py",
          "from torch.utils.cpp_extension import load_inline\n"
          "ext = load_inline('ext', '#include <pybind11/pybind11.h>\\nPYBIND11_MODULE("
          "TORCH_EXTENSION_NAME, m) { m.attr(\"n\") = " +
              n + "; }', no_implicit_headers=True)",
          "assert ext.n == " + n);
    entry("late" + n + "/entry.py", "", "import helper; assert helper.n == " + n);
    write("late" + n + "/helper.py", "n = " + n);
  }
  EXPECT_TRUE(has(compare(" 1/built.py 2/built.py").out, "interleaved in one run"));
  EXPECT_TRUE(has(compare(" late1/entry.py late2/entry.py").out, "import their own helper"));
}

INSTANTIATE_TEST_SUITE_P(, Duels, both_devices(), ByName());

}  // namespace
}  // namespace kjudge::testing
