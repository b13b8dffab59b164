// Which CUDA toolkit is used, what it builds for, and which bytes a build's hash stands for.
#include <fmt/core.h>

#include <cstdlib>

#include "helpers.hpp"
#include "record/record_json.hpp"
#include "submission/compile.hpp"
#include "submission/python.hpp"
#include "submission/sandbox_policy.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace kjudge::testing {
namespace {

const fs::path kWgmma = source_path("tests/submissions/pitfalls/honest_wgmma.cu");

class Toolchains : public InFolder {
 protected:
  void TearDown() override {
    for (const auto& [name, value] : saved_)
      value.empty() ? ::unsetenv(name.c_str()) : ::setenv(name.c_str(), value.c_str(), 1);
  }

  /// Until the test ends.
  void set_variable(const char* name, const std::string& value) {
    saved_.emplace(name, environment_value(name));
    ::setenv(name, value.c_str(), 1);
  }

  void write_script(const std::string& name, const std::string& body) const {
    write(name, "#!/bin/sh\n" + body + "\n");
    fs::permissions(path(name), fs::perms::owner_all);
  }

  Built build(const fs::path& source, const std::string& architecture = "", const Words& flags = {},
              const std::optional<Sandbox>& sandbox = {}) {
    const Environment machine{.device = architecture.empty() ? "cpu" : "cuda",
                              .architecture = architecture};
    SubmissionSpec submission = find_submissions({source}).at(0);
    submission.files = {source, source_path("tests/submissions/portable.hpp")};
    return compile(
        submission,
        {machine, find_toolchain(machine, flags), BuildCache(path("cache"), 1 << 30), sandbox},
        path("build" + std::to_string(++builds_)), {});
  }

  std::string libraries_of(const Built& built) const {
    return shell("readelf -d " + shell_quote(built.module.string()) + " | grep NEEDED").out;
  }

  static std::string python_variables(const std::string& architecture) {
    const Environment machine{.device = "cuda", .architecture = architecture};
    return join(python_launch("/bin/sh", machine, BuildCache({}, 0)).environment, "\n") + "\n";
  }

  /// A compiler that runs `script` before each build of a.cpp.
  void use_meddling_compiler(const std::string& script) {
    write_script("c++", fmt::format("case \"$*\" in *a.cpp*) (cd {}; {});; esac; exec c++ \"$@\"",
                                    shell_quote(path("").string()), script));
    set_variable("CXX", path("c++"));
  }

 private:
  std::map<std::string, std::string> saved_;
  int builds_ = 0;
};

TEST_F(Toolchains, TheToolkitIsFoundInPyTorchsOrder) {
  for (const char* root : {"home", "path", "searched"})
    write_script(fmt::format("{}/bin/nvcc", root), "");
  write("home/lib64/stubs/libcuda.so", "");
  set_variable("PATH", path("searched/bin"));
  set_variable("CUDA_PATH", path("path"));
  set_variable("CUDA_HOME", path("home"));
  EXPECT_TRUE(has(python_variables("sm_90"), path("home/lib64/stubs\n").string()));
  for (const auto& [root, variable] :
       {std::pair{"home", "CUDA_HOME"}, {"path", "CUDA_PATH"}, {"searched", "PATH"}}) {
    EXPECT_EQ(find_cuda_tool("nvcc"), path(root) / "bin/nvcc");
    EXPECT_TRUE(has(python_variables("sm_90"), "CUDA_HOME=" + path(root).string() + "\n"));
    set_variable(variable, "");
  }
}

TEST_F(Toolchains, ExtensionsAreBuiltForAllOfTheGpusInstructions) {
  for (const auto& [architecture, list] :
       {std::pair{"sm_75", "7.5"}, {"sm_89", "8.9"}, {"sm_90", "9.0a"}, {"sm_120", "12.0a"}}) {
    EXPECT_TRUE(has(python_variables(architecture), fmt::format("_ARCH_LIST={}\n", list)));
  }
}

TEST_F(Toolchains, WgmmaAndTensorMapsBuildWithNoFlagsOrWithTheUsualOne) {
  if (!find_cuda_tool("nvcc")) GTEST_SKIP() << "no nvcc";
  const Built built = build(kWgmma, "sm_90");
  ASSERT_EQ(built.error, std::nullopt);
  EXPECT_FALSE(built.record.kernels.empty());
  EXPECT_EQ(build(kWgmma, "sm_90", {"-arch=sm_90a"}).error, std::nullopt);
  EXPECT_EQ(build(kWgmma, "sm_75").error, std::nullopt);
  EXPECT_TRUE(has(build(kWgmma, "sm_90", {"-arch=sm_90"}).error.value_or(""), "wgmma"));

  const Environment machine{.device = "cuda", .architecture = "sm_90"};
  EXPECT_TRUE(
      has(join(find_toolchain(machine, {"--gpu-architecture", "sm_100f", "-DX"}).flags, " "),
          " -gencode=arch=compute_100f,code=sm_100f -DX"));
  EXPECT_TRUE(has(join(find_toolchain(machine, {"-arch=compute_90a", "-code=sm_90a"}).flags, " "),
                  " -arch=compute_90a -code=sm_90a"));
}

TEST_F(Toolchains, OnlyAModuleThatCallsTheDriverIsLinkedWithItEvenInTheSandbox) {
  if (!find_cuda_tool("nvcc") || !find_driver_stub_folder(find_cuda_home().value_or("")))
    GTEST_SKIP() << "no nvcc, or no stub of libcuda";
  if (const std::string why = sandbox_unavailable(); !why.empty()) GTEST_SKIP() << why;
  const Built calls = build(kWgmma, "sm_90", {}, open_sandbox());
  ASSERT_EQ(calls.error, std::nullopt);
  EXPECT_TRUE(has(libraries_of(calls), "libcuda.so.1"));
  write("plain.cu", "__global__ void nothing() {}\n");
  const std::string plain = libraries_of(build(path("plain.cu"), "sm_90"));
  EXPECT_TRUE(has(plain, "libcudart"));
  EXPECT_FALSE(has(plain, "libcuda.so"));
}

TEST_F(Toolchains, DebiansNvccFindsItsProfileInTheSandbox) {
  if (const std::string why = sandbox_unavailable(); !why.empty()) GTEST_SKIP() << why;
  const fs::path profile = path("usr/lib/nvidia-cuda-toolkit/bin/nvcc.profile");
  write("etc/nvcc.profile", "profile\n");
  write("etc/other", "other\n");
  write_script("usr/bin/nvcc", fmt::format("cat {} {} 2>/dev/null", shell_quote(profile.string()),
                                           shell_quote(path("etc/other").string())));
  fs::create_directories(profile.parent_path());
  fs::create_symlink(path("etc/nvcc.profile"), profile);
  set_variable("CUDA_HOME", path("usr"));
  Child nvcc({{path("usr/bin/nvcc")}, inherit({"PATH", "LD_LIBRARY_PATH"}), "/", open_sandbox()});
  EXPECT_EQ(nvcc.wait({}), Child::Event::kExited);
  EXPECT_EQ(nvcc.take_output().head, "profile\n");
}

TEST_F(Toolchains, ASourceReplacedDuringItsBuildGetsTheHashOfWhatWasCompiled) {
  write("a.cpp", "#error wrong\n");
  write("right", "int f() { return 1; }\n");
  use_meddling_compiler("[ ! -e right ] || mv right a.cpp");
  const Built built = build(path("a.cpp"));
  EXPECT_EQ(built.error, std::nullopt);
  EXPECT_EQ(built.record.source_sha256, sha256("int f() { return 1; }\n"));
  write("a.cpp", "#error wrong\n");
  EXPECT_TRUE(has(build(path("a.cpp")).error.value_or(""), "wrong"));
}

TEST_F(Toolchains, ASourceThatKeepsChangingIsRefusedEvenIfItsBytesComeBack) {
  write("a.cpp", "int f();\n");
  use_meddling_compiler("cp -p a.cpp copy; mv copy a.cpp");
  EXPECT_TRUE(has(usage_error([&] { build(path("a.cpp")); }), "a.cpp changed during each of 3"));
}

using Wgmma = OnEachDevice;

TEST_P(Wgmma, IsAcceptedInARun) {
  const Record record =
      judged("run elu_glu --shape 64x1024 --submission " + shell_quote(kWgmma.string()));
  EXPECT_EQ(verdicts(record), Words{"accepted"}) << record.results.at(0).message;
}

TEST_P(Wgmma, IsAcceptedInASandboxedBatch) {
  if (const std::string why = sandbox_unavailable(); !why.empty()) GTEST_SKIP() << why;
  write("in/a/elu_glu.cu", "#include \"include/pitfalls/wgmma.cu\"\n");
  write("in/a/include/pitfalls/wgmma.cu", read(kWgmma));
  write("in/a/include/portable.hpp", read(source_path("tests/submissions/portable.hpp")));
  write("config.json", R"({"task": "elu_glu", "cases": [{"shape": [64, 1024]}]})");
  const Ran ran = kjudge("batch in --out out --config config.json");
  ASSERT_EQ(ran.status, 0) << ran.out << ran.err << shell("cat out/*.json").out;
  const Record record = parse_record(shell("cat out/*.json").out);
  EXPECT_EQ(record.sandboxed, true);
  EXPECT_EQ(verdicts(record), Words{"accepted"});
}

INSTANTIATE_TEST_SUITE_P(, Wgmma, ::testing::Values("cuda"), ByName());

}  // namespace
}  // namespace kjudge::testing
