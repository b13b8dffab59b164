// Scratch folders clear what killed processes have left, and nothing else.
#include <atomic>
#include <thread>

#include "helpers.hpp"

namespace kjudge::testing {
namespace {

using Scratch = InFolder;

TEST_F(Scratch, ALaterRunClearsWhatAKilledOneLeft) {
  write("a.cpp", R"(#include <kjudge.h>
#include <stdio.h>
#include <unistd.h>
kj_status kj_solve(const kj_call*) { fopen("../started", "w"); sleep(60); return KJ_OK; })");
  const Ran ran = shell(R"(
      export TMPDIR=$PWD
      $KJUDGE run elu_glu --shape 2 --submission a.cpp >/dev/null &
      for i in $(seq 3000); do [ -e started ] && break; sleep 0.02; done
      kill -KILL $!; wait $!
      ls -d kjudge-* >/dev/null && echo left
      $KJUDGE check elu_glu --shape 2 --device cpu >/dev/null
      ls -d kjudge-*)");
  EXPECT_EQ(ran.out, "left\n");
}

TEST_F(Scratch, OnlyAbandonedFoldersOfThisHostAreRemoved) {
  const ScratchFolder in_use(path(""));
  const std::string name = in_use.path().filename();
  const std::string prefix = name.substr(0, name.size() - 6);
  const Words others{"kjudge-backup", "kjudge-0a1b2c3d-AAAAAA", prefix + "longer-name", "target"};
  for (const std::string& other : others) write(other + "/file", "kept");
  fs::create_directory_symlink("target", path(prefix + "LINKED"));
  write(prefix + "KILLED/locked/file", "");
  fs::permissions(path(prefix + "KILLED/locked"), fs::perms::none);
  const ScratchFolder next(path(""));
  EXPECT_FALSE(fs::exists(path(prefix + "KILLED")));
  EXPECT_TRUE(fs::exists(in_use.path()));
  for (const std::string& other : others) EXPECT_EQ(read(other + "/file"), "kept") << other;
}

TEST_F(Scratch, AnotherUsersFolderIsLeftAlone) {
  const std::string abandoned = ScratchFolder(path("")).path().filename();
  write(abandoned + "/file", "kept");
  if (::chown(path(abandoned).c_str(), ::geteuid() + 1, ::getegid()) != 0)
    GTEST_SKIP() << "only root can make another user's folder";
  const ScratchFolder next(path(""));
  EXPECT_EQ(read(abandoned + "/file"), "kept");
}

TEST_F(Scratch, FoldersMadeAtOnceDoNotClearEachOther) {
  std::atomic<int> lost = 0;
  const auto make_many = [&] {
    for (int round = 0; round < 300; ++round) {
      const ScratchFolder folder(path(""));
      std::this_thread::yield();
      lost += fs::exists(folder.path()) ? 0 : 1;
    }
  };
  {
    const std::array threads{std::jthread(make_many), std::jthread(make_many),
                             std::jthread(make_many), std::jthread(make_many)};
  }
  EXPECT_EQ(lost, 0);
  EXPECT_TRUE(fs::is_empty(path("")));
}

}  // namespace
}  // namespace kjudge::testing
