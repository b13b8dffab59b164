#include "submission/cache_folder.hpp"

#include <fmt/core.h>

#include "helpers.hpp"
#include "submission/python.hpp"

namespace kjudge::testing {
namespace {

class CacheFolders : public InFolder {
 protected:
  BuildCache cache() const { return {path("cache"), 250'000}; }

  /// Leaves a file of so many bytes in the key's folder.
  fs::path fill(const std::string& key, size_t bytes) const {
    const auto folder = CacheFolder::open(cache(), key);
    write_file_atomically(folder->path() / "kernel", std::string(bytes, 'x'));
    return folder->path();
  }
};

TEST_F(CacheFolders, OnlyOneThatHoldsSomethingOutlastsItsUse) {
  const fs::path filled = fill("a", 1);
  EXPECT_EQ(CacheFolder::open(cache(), "a")->path(), filled);
  EXPECT_TRUE(fs::exists(filled / "kernel"));
  const fs::path empty = CacheFolder::open(cache(), "b")->path();
  EXPECT_FALSE(fs::exists(empty));
  EXPECT_EQ(CacheFolder::open(BuildCache(path("cache"), 0), "a"), nullptr);
}

TEST_F(CacheFolders, TheLeastRecentlyUsedGoUnlessTheyAreInUse) {
  const fs::path old = fill("old", 100'000);
  const fs::path held = fill("held", 100'000);
  const auto holder = CacheFolder::open(cache(), "held");
  shell("touch -d '1 hour ago' cache/kjfolders/*/");
  const fs::path recent = fill("recent", 200'000);
  const fs::path huge = fill("huge", 300'000);
  write("outside/kept", "kept");
  fs::create_directory_symlink(path("outside"), huge / "link");
  evict_folders(cache());
  EXPECT_FALSE(fs::exists(old));
  EXPECT_FALSE(fs::exists(huge));
  EXPECT_TRUE(fs::exists(held));
  EXPECT_TRUE(fs::exists(recent));
  EXPECT_EQ(read("outside/kept"), "kept");
}

TEST_F(CacheFolders, EntriesShareOneOnlyIfAllTheirFilesAreTheSame) {
  const auto folder_of = [&](const std::string& author, const std::string& helper) {
    write(author + "/entry.py", "import helper");
    write(author + "/helper.py", helper);
    SubmissionSpec entry;
    entry.argument = path(author + "/entry.py");
    entry.files = {entry.argument, path(author + "/helper.py")};
    return fs::path(open_own_cache(cache(), entry, "the same hash")->path());
  };
  EXPECT_EQ(folder_of("author-1", "n = 1"), folder_of("author-2", "n = 1"));
  EXPECT_NE(folder_of("author-1", "n = 1"), folder_of("author-3", "n = 2"));
}

TEST_F(CacheFolders, ASandboxedEntryFindsItsOwnCompilersFilesAgainAndNobodyElses_py) {
  for (const std::string& why : {pytorch_unavailable("cpu"), sandbox_unavailable()}) {
    if (!why.empty()) GTEST_SKIP() << why;
  }
  write("problem/reference.py", R"(import torch
class Model(torch.nn.Module):
    def forward(self, x): return x * 2
def get_inputs(): return [torch.randn(8)]
def get_init_inputs(): return []
)");
  // It is right only if it finds what an earlier run left where Inductor keeps its builds.
  constexpr const char* kEntry = R"(import pathlib, torch  # {}
from torch._inductor.runtime.cache_dir_utils import cache_dir
import torch._dynamo
mark = pathlib.Path(cache_dir(), "mark")
factor = 2 if mark.exists() else 3
mark.touch()
class ModelNew(torch.nn.Module):
    def forward(self, x): return x * factor
)";
  write("one.py", fmt::format(kEntry, 1));
  write("other.py", fmt::format(kEntry, 2));
  const auto verdict_of = [&](const std::string& entry) {
    const std::string check = "check --device cpu --sandbox --declared-only";
    return verdicts(judged(check + " --reference problem/reference.py --submission " + entry));
  };
  EXPECT_EQ(verdict_of("one.py"), Words{"wrong_answer"});
  EXPECT_EQ(verdict_of("other.py"), Words{"wrong_answer"});
  EXPECT_EQ(verdict_of("one.py"), Words{"accepted"});
}

}  // namespace
}  // namespace kjudge::testing
