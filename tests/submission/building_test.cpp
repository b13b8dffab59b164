#include "helpers.hpp"
#include "submission/build_cache.hpp"
#include "submission/compile.hpp"
#include "submission/compiler_output.hpp"

namespace kjudge::testing {
namespace {

TEST(CompilerOutput, ReadsRegistersAndSpillsForTheArchitecture) {
  const std::string printed =
      "ptxas info    : Compiling entry function '_Z1kPf' for 'sm_75'\n"
      "ptxas info    : Used 10 registers\n"
      "ptxas info    : Compiling entry function '_Z1kPf' for 'sm_90'\n"
      "ptxas info    : Function properties for _Z1kPf\n"
      "    16 bytes stack frame, 8 bytes spill stores, 12 bytes spill loads\n"
      "ptxas info    : Used 64 registers, used 1 barriers, 4096 bytes smem\n"
      "ptxas info    : Function properties for _Z6helperv\n"
      "    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n";
  const KernelResources kernel = kernel_resources(printed, "sm_90").at(0);
  EXPECT_EQ(kernel.name, "k(float*)");
  EXPECT_EQ((std::array{kernel.registers, kernel.spill_store_bytes, kernel.spill_load_bytes,
                        kernel.shared_bytes}),
            (std::array<int64_t, 4>{64, 8, 12, 4096}));
  EXPECT_EQ(kernel_resources(printed, "sm_86").at(0).registers, 10);
  EXPECT_EQ(first_messages(printed), "");
}

TEST(CompilerOutput, WarningsDoNotCrowdOutTheFirstError) {
  std::string printed;
  for (int i = 0; i < 100; ++i) printed += "a.cu(1): warning: unused\n";
  EXPECT_TRUE(has(first_messages(printed + "a.cu(9): error: oops\n"), "error: oops"));
}

TEST(CompilerOutput, ReadsEscapedPrerequisites) {
  EXPECT_EQ(prerequisites("m.o : a\\ b.cu \\\n  c\\#$$.h\nc.h:\n"), (Words{"a b.cu", "c#$.h"}));
}

using Cache = InFolder;

TEST_F(Cache, ADamagedEntryIsAMiss) {
  const BuildCache cache(path("cache"), 1 << 20);
  const std::string module("a\0b", 3);
  cache.store("key", {{}, "words", module});
  EXPECT_EQ(cache.find("key").value_or(CacheEntry()).module, module);
  EXPECT_FALSE(cache.find("other key"));
  shell("truncate -s -1 cache/*");
  EXPECT_FALSE(cache.find("key"));
}

TEST_F(Cache, EvictsTheLeastRecentlyUsedAndOnlyItsOwnFiles) {
  write("cache/notes.txt", std::string(9000, 'x'));
  const BuildCache cache(path("cache"), 2500);
  const CacheEntry entry{{}, "", std::string(1000, 'x')};
  cache.store("a", entry);
  cache.store("b", entry);
  shell("touch -d '1 hour ago' cache/*");
  EXPECT_TRUE(cache.find("a"));
  cache.store("c", entry);
  EXPECT_TRUE(cache.find("a") && cache.find("c"));
  EXPECT_FALSE(cache.find("b"));
  EXPECT_TRUE(fs::exists(path("cache/notes.txt")));
}

/// Compiling needs no GPU, so nvcc is tested wherever it is installed.
class Compile : public InFolder, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "nvcc" && !find_cuda_tool("nvcc")) GTEST_SKIP() << "no nvcc";
  }

  static std::string named(const std::string& stem) {
    return stem + (GetParam() == "nvcc" ? ".cu" : ".cpp");
  }

  Built build(const std::string& name, const Words& flags = {},
              const std::string& architecture = "sm_90") {
    const Environment machine{.device = GetParam() == "nvcc" ? "cuda" : "cpu",
                              .architecture = architecture};
    return compile(find_submissions({path(name)}).at(0),
                   {machine, find_toolchain(machine, flags), BuildCache(path("cache"), 1 << 30)},
                   path("build" + std::to_string(++builds_)), {});
  }

  ::testing::AssertionResult is_rebuilt(const std::string& name, const Words& flags = {}) {
    const Built built = build(name, flags);
    if (built.error) throw std::runtime_error(*built.error);
    return built.from_cache ? ::testing::AssertionFailure() << "from the cache"
                            : ::testing::AssertionSuccess();
  }

 private:
  int builds_ = 0;
};

TEST_P(Compile, TheCacheNoticesEverythingThatChangesABuild) {
  write(named("a"), "#include <kjudge.h>\n#include \"sub/value.h\"\nint f() { return VALUE; }\n");
  write("sub/value.h", "#define VALUE 1\n");
  EXPECT_TRUE(is_rebuilt(named("a")));
  EXPECT_FALSE(is_rebuilt(named("a")));
  shell("cp -p sub/value.h old.h; echo '#define VALUE 2' >sub/value.h; touch -r old.h sub/value.h");
  EXPECT_TRUE(is_rebuilt(named("a")));
  EXPECT_TRUE(is_rebuilt(named("a"), {"-DX"}));
  EXPECT_FALSE(build(named("a"), {}, "sm_80").from_cache);
  EXPECT_FALSE(is_rebuilt(named("a")));
}

TEST_P(Compile, AChangedLibraryIsLinkedAgain) {
  write(named("a"), "int g();\nint f() { return g(); }\n");
  const Words flags{"-L" + path("").string(), "-lmine"};
  for (const char* value : {"1", "2"}) {
    ASSERT_EQ(shell(std::string("echo 'int g() { return ") + value +
                    "; }' | g++ -fPIC -xc++ -c - -o g.o && ar rcs libmine.a g.o")
                  .status,
              0);
    EXPECT_TRUE(is_rebuilt(named("a"), flags));
  }
  EXPECT_FALSE(is_rebuilt(named("a"), flags));
}

TEST_P(Compile, AFileNameIsNeverACommand) {
  const std::string folder = "中文 #1, it's $(touch ran) `touch ran`/";
  write(folder + named("-o $x"),
        "#include \"value.h\"\n#ifdef __CUDACC__\n__global__ void k(int* y) { *y = VALUE; "
        "}\n#endif\n");
  write(folder + "value.h", "#define VALUE 1\n");
  EXPECT_TRUE(is_rebuilt(folder + named("-o $x")));
  EXPECT_FALSE(is_rebuilt(folder + named("-o $x")));
  write(folder + "value.h", "#define VALUE 2\n");
  EXPECT_TRUE(is_rebuilt(folder + named("-o $x")));
  EXPECT_FALSE(fs::exists("ran"));
}

TEST_P(Compile, AnErrorIsInTheCompilersOwnWords) {
  write(named("a"), "\nint f() { return undeclared_name; }\n");
  const std::string error = build(named("a")).error.value_or("");
  EXPECT_TRUE(has(error, "undeclared_name"));
  EXPECT_TRUE(has(error, GetParam() == "nvcc" ? "a.cu(2)" : "a.cpp:2"));
}

INSTANTIATE_TEST_SUITE_P(, Compile, ::testing::Values("host", "nvcc"), ByName());

}  // namespace
}  // namespace kjudge::testing
