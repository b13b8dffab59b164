// PyTorch references, entries and peers.
#include <fmt/core.h>

#include <set>

#include "formats/contest_folder.hpp"
#include "helpers.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace kjudge::testing {
namespace {

constexpr std::string_view kReference = R"(import torch
SIZE = 64
class Model(torch.nn.Module):
    def __init__(self, scale):
        super().__init__()
        self.scale = scale
    def forward(self, x):
        return x * self.scale
def get_inputs():
    return [torch.randn(SIZE, SIZE)]
def get_init_inputs():
    return [3.0]
)";

using Folders = InFolder;

TEST_F(Folders, FilesAreFoundByWhatTheyDefineAndThenByWhatTheRunnerImports) {
  write("a/torchcode.py", kReference);
  write("a/cudacode_ori.py", "from torchcode import Model\nclass ModelNew(Model): pass\n");
  EXPECT_EQ(find_reference(path("a")).filename(), "torchcode.py");
  EXPECT_EQ(find_entry(path("a")).filename(), "cudacode_ori.py");
  write("a/cudacode_opt.py",
        "\xEF\xBB\xBF"
        "class ModelNew:\r\n  pass\r\n");
  EXPECT_TRUE(has(usage_error([&] { find_entry(path("a")); }),
                  "cudacode_opt.py, cudacode_ori.py; choose with --submission"));
  write("a/run_code.py",
        "# from cudacode_ori import ModelNew\nfrom cudacode_opt import (\n  ModelNew,\n)\n");
  EXPECT_EQ(find_entry(path("a")).filename(), "cudacode_opt.py");
  write("b/notes.py", "# class Model\n");
  EXPECT_TRUE(
      has(usage_error([&] { find_reference(path("b")); }), "its Python files are: notes.py"));
}

TEST_F(Folders, WhatNeedsNoPyTorchIsJudgedWithoutIt) {
  if (!find_program("python3")) GTEST_SKIP() << "no python3";
  write("hidden/torch.py", "raise ImportError('not here')");
  write("in/a/elu_glu.py", "class ModelNew: pass\n");
  write("in/b/elu_glu.cpp", read_file(source_path("baselines/cpu/elu_glu.cpp"), SIZE_MAX));
  write("broken.py", "x = 1\ndef forward(:\n");
  const std::string program = "PYTHONPATH=$PWD/hidden $KJUDGE ";
  const Ran batch = shell(program + "batch in --out out --device cpu --suite quick --no-sandbox");
  EXPECT_TRUE(has(batch.out, "accepted"));
  EXPECT_TRUE(has(batch.err, "leaving the Python entries for a later run"));
  const Ran broken = shell(program + "run elu_glu --submission broken.py --device cpu");
  EXPECT_EQ(broken.status, 1);
  EXPECT_TRUE(has(broken.out, "at broken.py:2: def forward(:"));
}

TEST_F(Folders, WithoutPyTorchTheMessageSaysWhatToDo) {
  if (!find_program("python3")) GTEST_SKIP() << "no python3";
  write("hidden/torch.py", "raise ImportError('not here')");
  const Ran ran =
      shell("PYTHONPATH=$PWD/hidden $KJUDGE run elu_glu --submission torch:eager --device cpu");
  EXPECT_EQ(ran.status, 3);
  EXPECT_TRUE(has(
      ran.err,
      "cannot import PyTorch (not here); install it there, or name another Python with --python"));
}

class WithPyTorch : public OnDevice<std::string> {
 protected:
  void SetUp() override {
    if (const std::string why = pytorch_unavailable(device()); !why.empty()) GTEST_SKIP() << why;
  }
  std::string on_device() const {
    return fmt::format(" --device {} --seed {}", device(), test_seed());
  }
};

std::vector<std::tuple<std::string, std::string>> all_problems() {
  std::set<std::tuple<std::string, std::string>> found;
  for (const auto& entry : fs::directory_iterator(source_path("tests/submissions/problems"))) {
    if (entry.path().extension() != ".py") continue;
    const std::string name = entry.path().filename();
    found.emplace("cuda", name);
    if (directive("problems/" + name, "only") != "cuda") found.emplace("cpu", name);
  }
  return {found.begin(), found.end()};
}

/// The cases that the reference could not take. One that has nothing to vary is not among them.
std::string unfit_cases(const Result& result) {
  Words ids;
  for (const CaseResult& one : result.cases) {
    if (one.verdict == Verdict::kSkipped && !has(one.message, "nothing to vary"))
      ids.push_back(one.id);
  }
  return join(ids, " ");
}

/// Warnings on the timing depend on how busy the machine is, and are left out.
std::string checker_warnings(const Result& result) {
  Words found;
  for (const CaseResult& one : result.cases) {
    for (const std::string& warning : one.warnings) {
      if (has(warning, "would pass") || has(warning, "the reference")) found.push_back(warning);
    }
  }
  return join(found, "\n");
}

/// Each file holds a reference and an entry.
class Pair : public WithPyTorch {};

TEST_P(Pair, GetsItsVerdict) {
  const auto stated = [&](const char* name) { return directive("problems/" + subject(), name); };
  Ran ran;
  const Result result =
      judged(fmt::format("run --reference {0} --submission {0} {1}",
                         submission_for(device(), "problems/" + subject()), stated("judge")) +
                 on_device(),
             &ran)
          .results.at(0);
  ASSERT_EQ(verdict_name(result.verdict), stated("verdict")) << ran.out;
  const auto expect_stated = [&](const std::string& text, const char* name) {
    EXPECT_EQ(text.empty(), stated(name).empty()) << name << ": " << text;
    EXPECT_TRUE(has(text, stated(name)));
  };
  expect_stated(result.message, "says");
  // Whether two draws of a long mean are within the bound of each other depends on the seed.
  const std::string warnings = checker_warnings(result);
  if (stated("may warn").empty() || !has(warnings, stated("may warn")))
    expect_stated(warnings, "warns");
  EXPECT_EQ(is_weak(result), stated("weak") == "yes");
  if (!stated("allclose").empty()) {
    EXPECT_EQ(result.allclose, true);
  }
  if (result.verdict != Verdict::kAccepted) return;
  EXPECT_EQ(result.speedup.has_value(), !is_weak(result));
  EXPECT_EQ(unfit_cases(result), stated("skips")) << ran.out;
}

INSTANTIATE_TEST_SUITE_P(, Pair, ::testing::ValuesIn(all_problems()), ByName());

class Peer : public WithPyTorch {};

/// This is the bounds' calibration from below: PyTorch's own arithmetic must pass.
TEST_P(Peer, EagerPassesEveryCheck) {
  const Task& task = find_task(subject());
  for (const kj_dtype taken : task.dtypes) {
    const std::string dtype = fmt::format("{}{}", dtype_name(taken),
                                          taken == default_dtype(task) ? "" : " --suite quick");
    Ran ran;
    const Record record = judged(fmt::format("check --submission torch:eager {}{} --dtype {}",
                                             subject(), on_device(), dtype),
                                 &ran);
    const Result& result = record.results.at(0);
    EXPECT_EQ(ran.status, 0) << dtype << ": " << result.message;
    EXPECT_EQ(std::ranges::count(result.cases, Verdict::kSkipped, &CaseResult::verdict), 0);
    EXPECT_NE(record.environment.pytorch, "");
  }
}

INSTANTIATE_TEST_SUITE_P(, Peer,
                         ::testing::Combine(both_devices(), ::testing::ValuesIn(task_names())),
                         ByName());

class Entries : public WithPyTorch {
 protected:
  /// It multiplies by `factor` in a C++ loop. Without PyTorch's headers it builds in a second.
  static std::string extension_entry(const std::string& factor) {
    return fmt::format(R"(import ctypes, torch
from torch.utils.cpp_extension import load_inline
from my_torch import SIZE
path = load_inline("same_name", 'extern "C" void scale(float* x, int n) {{ while (n--) x[n] *= {}; }}',
                   is_python_module=False, no_implicit_headers=True)
class ModelNew(torch.nn.Module):
    def __init__(self, scale):
        super().__init__()
    def forward(self, x):
        y = x.to("cpu", copy=True)
        ctypes.CDLL(path).scale(ctypes.c_void_p(y.data_ptr()), SIZE * SIZE)
        return y.to(x.device)
)",
                       factor);
  }
};

TEST_P(Entries, AFolderIsJudgedAsItStandsAndLeftAsItWas) {
  write("S1/参赛 #1/my_torch.py", kReference);
  write("S1/参赛 #1/my_cuda.py", extension_entry("3"));
  const Result result = judged("run 'S1/参赛 #1'" + on_device()).results.at(0);
  EXPECT_EQ(result.verdict, Verdict::kAccepted) << result.message;
  EXPECT_EQ(result.task, "参赛 #1");
  EXPECT_EQ(result.own_kernel, true);
  EXPECT_EQ(result.allclose, true);
  EXPECT_EQ(shell("ls -A S1/*").out, "my_cuda.py\nmy_torch.py\n");
}

TEST_P(Entries, AnEntryMayUseItsReferencesNames) {
  write("model.py", std::string(kReference) + "import torch.nn as nn\n");
  write("entry.py",
        "class ModelNew(nn.Module):\n  def __init__(self, scale): super().__init__()\n"
        "  def forward(self, x): return x.view(-1, SIZE) * 3\n");
  EXPECT_EQ(verdicts(judged("check --reference model.py --submission entry.py" + on_device())),
            Words{"accepted"});
}

TEST_P(Entries, TheBytesThatAreHashedAreTheOnesThatAreJudged) {
  // The reference is imported after the entry was read and before it is loaded.
  const std::string entry =
      "import torch\nclass ModelNew(torch.nn.Module):\n"
      "  def __init__(self, scale): super().__init__()\n"
      "  def forward(self, x): return x * ";
  write("entry.py", entry + "4\n");
  write("right.txt", entry + "3\n");
  write("model.py",
        std::string(kReference) + "import shutil; shutil.copy('right.txt', 'entry.py')\n");
  const Result result =
      judged("check --reference model.py --submission entry.py --declared-only" + on_device())
          .results.at(0);
  EXPECT_EQ(read("entry.py"), entry + "3\n");
  EXPECT_EQ(result.verdict, Verdict::kWrongAnswer);
  EXPECT_EQ(result.submission.source_sha256, sha256(entry + "4\n"));
}

TEST_P(Entries, EachFileGetsItsOwnSiblings) {
  write("a/model.py", std::string(kReference) + "import helper\nopen('helper.py').close()\n");
  write("a/helper.py", "FACTOR = 3");
  write("b/model.py",
        "import torch, helper\nclass ModelNew(torch.nn.Module):\n"
        "  def __init__(self, scale): super().__init__()\n  def forward(self, x): return x * "
        "helper.FACTOR\n");
  write("b/helper.py", "FACTOR = 4");
  EXPECT_EQ(verdicts(judged("check --reference a/model.py --submission b/model.py --declared-only" +
                            on_device())),
            Words{"wrong_answer"});
}

TEST_P(Entries, ExtensionsOfOneNameKeepTheirOwnCachedBuilds) {
  write("my_torch.py", kReference);
  write("right.py", extension_entry("3"));
  write("wrong.py", extension_entry("4"));
  write("broken.py", extension_entry("undeclared_name"));
  const std::string command =
      "check --reference my_torch.py --declared-only --submission right.py" + on_device();
  const Record record = judged(command + " --submission wrong.py --submission broken.py");
  EXPECT_EQ(verdicts(record), (Words{"accepted", "wrong_answer", "compile_error"}));
  EXPECT_TRUE(has(record.results.at(2).message, "undeclared_name"));
  // A rebuilt entry would be a new file.
  const std::string stored = shell("ls -i cache").out;
  EXPECT_EQ(std::ranges::count(stored, '\n'), 3);  // two modules and one failure
  EXPECT_EQ(kjudge(command).status, 0);
  EXPECT_EQ(shell("ls -i cache").out, stored);
}

TEST_P(Entries, ABuildIsNotTimedAndAKilledOneLeavesNoLock) {
  write("my_torch.py", kReference);
  write("entry.py", extension_entry("3"));
  write("slow-c++",
        fmt::format(
            "#!/bin/sh\ncase \"$*\" in *main.cpp*) touch {}; sleep 6;; esac\nexec g++ \"$@\"\n",
            path("began").string()));
  const Ran ran = shell(fmt::format(R"(
      chmod +x slow-c++; export CXX=$PWD/slow-c++ TMPDIR=$PWD
      command="$KJUDGE check --reference my_torch.py --declared-only --submission entry.py --timeout 5 {}"
      $command & for i in $(seq 600); do [ -e began ] || sleep 0.1; done
      find "$PWD" -name lock >held; kill -KILL $!; rm began
      $command)",
                                    on_device()));
  EXPECT_EQ(ran.status, 0) << ran.out;
  // PyTorch waits for ever on a lock that it finds, so the second run built somewhere else.
  EXPECT_TRUE(has(read("held"), "/lock"));
  EXPECT_FALSE(has(read("held"), path("cache").string()));
  EXPECT_TRUE(fs::exists(path("began")));
}

TEST_P(Entries, NothingThatAnEntrySetsReachesTheBaseline) {
  // The worker imports this file too, but only the checker calls its model.
  write("model.py", std::string(kReference) + R"(
def settings():
    return (torch.backends.cuda.flash_sdp_enabled(), torch.get_num_threads(),
            torch.backends.cudnn.enabled, torch.get_float32_matmul_precision(),
            torch.is_autocast_enabled("cpu"), torch.mul)
AT_IMPORT = settings()
def forward(self, x):
    assert settings() == AT_IMPORT
    return x * self.scale
Model.forward = forward
)");
  write("entry.py", R"(import torch
torch.backends.cuda.enable_flash_sdp(False)
torch.set_num_threads(1 if torch.get_num_threads() > 1 else 2)
torch.backends.cudnn.enabled = False
torch.set_float32_matmul_precision("medium")
torch.set_autocast_enabled("cpu", True)
torch.mul = None
class ModelNew(Model):
    def forward(self, x):
        assert all(now != before for now, before in zip(settings(), AT_IMPORT))
        return x * self.scale
)");
  const Result result =
      judged("run --reference model.py --submission entry.py --declared-only" + on_device())
          .results.at(0);
  EXPECT_EQ(result.verdict, Verdict::kAccepted) << result.message;
  EXPECT_TRUE(result.speedup);
}

TEST_P(Entries, ACompiledEntryStaysCompiledOverATasksManyShapes) {
  // The backend stands in for Inductor, which takes seconds for each shape.
  write("entry.py", R"(import torch
calls = []
def backend(graph, _):
    return lambda *inputs: (calls.append(1), graph(*inputs))[1]
@torch.compile(dynamic=False, fullgraph=True, backend=backend)
def glu(x, alpha):
    gate, value = x.chunk(2, -1)
    return torch.nn.functional.elu(gate, alpha) * value
class ModelNew(torch.nn.Module):
    def __init__(self, alpha=1.0):
        super().__init__()
        self.alpha = alpha
    def forward(self, x):
        calls.clear()
        y = glu(x, self.alpha)
        assert calls, "it ran uncompiled"
        return y
)");
  const Result result =
      judged("run elu_glu --suite quick --submission entry.py" + on_device()).results.at(0);
  EXPECT_EQ(result.verdict, Verdict::kAccepted) << result.message;
  EXPECT_TRUE(result.speedup);
  std::set<std::vector<int64_t>> shapes;
  for (const CaseResult& one : result.cases) shapes.insert(one.shape);
  EXPECT_GT(shapes.size(), 8);  // torch.compile's usual limit
}

TEST_P(Entries, OursPyTorchsAndAnEntryAreRankedInOneRun) {
  write("bad.py", "def forward(:\n");
  Ran ran;
  const Record record = judged(
      "run elu_glu --shape 64x1024 --submission optimized --submission torch:eager --submission "
      "torch:compile --submission bad.py" +
          on_device(),
      &ran);
  EXPECT_EQ(verdicts(record), (Words{"accepted", "accepted", "accepted", "compile_error"}))
      << ran.out;
  EXPECT_TRUE(has(record.results.at(3).message, "SyntaxError"));
  EXPECT_TRUE(has(ran.out, "elu_glu: ranking"));
  EXPECT_EQ(kjudge("bench elu_glu --shape 64x1024 --submission torch:eager" + on_device()).status,
            0);
}

INSTANTIATE_TEST_SUITE_P(, Entries,
                         ::testing::Combine(both_devices(), ::testing::Values("pytorch")),
                         ByName());

}  // namespace
}  // namespace kjudge::testing
