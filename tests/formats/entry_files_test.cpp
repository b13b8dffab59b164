// Which files a batch finds, what it shows of them, and how it notices that they change.
#include <fmt/core.h>
#include <sys/inotify.h>

#include <thread>

#include "batch/authors.hpp"
#include "formats/entry_files.hpp"
#include "helpers.hpp"
#include "submission/sandbox_policy.hpp"
#include "submission/submission_files.hpp"
#include "support/text.hpp"

namespace kjudge::testing {
namespace {

class EntryFiles : public InFolder {
 protected:
  void write_contest_entry(const std::string& folder) const {
    write(folder + "/REF.PY", "class Model: pass\ndef get_inputs(): pass\n");
    write(folder + "/New.Py", "class ModelNew: pass\n");
  }

  Words found() const {
    Words items;
    for (const BatchItem& item : find_items(path("in"), Catalog()).items)
      items.push_back(fmt::format("{} by {}", item.id, item.author));
    return items;
  }

  ItemFiles files_of_first() const {
    return find_files(find_items(path("in"), Catalog()).items.at(0), path("problems"));
  }
};

TEST_F(EntryFiles, AreFoundInAnyLetterCase) {
  write("in/a/elu_glu.PY", "class ModelNew: pass\n");
  write("in/a/Include/elu_glu.cpp", "");
  write("in/b/Level_1_Problem_7_Sample_0_Kernel.PY", "");
  write("in/c/Run_Code.PY", "");
  write_contest_entry("in/Example");
  write_contest_entry("in/s1/12/inner");
  write_contest_entry("in/s1234567/entry");
  EXPECT_EQ(found(), (Words{"a/elu_glu.PY by a", "b/Level_1_Problem_7_Sample_0_Kernel.PY by b",
                            "c by c", "s1/12/inner by 12", "s1234567/entry by entry"}));
}

TEST_F(EntryFiles, AContestFoldersRunnerAndPromptCountInAnyLetterCase) {
  write_contest_entry("in/a");
  write("in/a/older.py", "class ModelNew: pass\n");
  write("in/a/RUN_CODE.PY", "from New import ModelNew\n");
  const ItemFiles files = files_of_first();
  EXPECT_EQ(files.defect, "");
  EXPECT_EQ(files.source, path("in/a/New.Py"));
  EXPECT_EQ(files.reference, path("in/a/REF.PY"));
  EXPECT_FALSE(has_prompt(files.source));
  write("in/a/Prompt.TXT", "Write a kernel.");
  EXPECT_TRUE(has_prompt(files.source));
}

TEST_F(EntryFiles, HeadersAndKernelBenchProblemsCountInAnyLetterCase) {
  for (const char* name : {"elu_glu.CPP", "Util.H", "INCLUDE/x", "notes.TXT"})
    write(fmt::format("in/b/{}", name), "");
  EXPECT_EQ(files_of_first().all,
            (std::vector{path("in/b/INCLUDE"), path("in/b/Util.H"), path("in/b/elu_glu.CPP")}));
  write("in/a/level_1_problem_7_sample_0_kernel.py", "");
  write("problems/kernelbench/Level1/7_Matmul.PY", "");
  EXPECT_EQ(files_of_first().reference, path("problems/kernelbench/Level1/7_Matmul.PY"));
}

TEST_F(EntryFiles, KernelBenchsSamplesMayBeLinksOrLieInALinkedFolder) {
  write("store/blob", "class ModelNew: pass\n");
  write("store/run/level_1_problem_7_sample_0_kernel.py", "class ModelNew: pass\n");
  write("store/run/elu_glu.cpp", "");
  write("store/run/deeper/level_1_problem_7_sample_1_kernel.py", "");
  write("in/c/level_1_problem_7_sample_0_kernel.py", "class ModelNew: pass\n");
  write_contest_entry("in/S1/7");
  shell(R"(cd in; mkdir a; ln -s ../store/run b; ln -s ../../in ../store/run/loop; ln -s .. a/up
           ln -s c latest; sample() { echo level_1_problem_7_sample_$1_kernel.py; }
           ln -s ../../store/blob a/$(sample 0); ln -s $(sample 1) a/$(sample 1)
           ln -s absent a/$(sample 2); mkfifo ../pipe; ln -s ../../pipe a/$(sample 3)
           ln -s ../c/$(sample 0) a/$(sample 4); ln -s ../S1/7/New.Py a/$(sample 5)
           ln -s $(sample 0) c/$(sample 1))");
  EXPECT_EQ(found(), (Words{"S1/7 by 7", "a/level_1_problem_7_sample_0_kernel.py by a",
                            "b/level_1_problem_7_sample_0_kernel.py by b",
                            "c/level_1_problem_7_sample_0_kernel.py by c",
                            "c/level_1_problem_7_sample_1_kernel.py by c"}));
  const std::string left_out = join(find_items(path("in"), Catalog()).left_out, "\n");
  for (const char* part :
       {"a/up: links are not", "1_kernel.py: it is no plain", "2_kernel.py: it is no plain",
        "3_kernel.py: it is no plain", "4_kernel.py: it leads to the submission c/level",
        "5_kernel.py: it leads to the submission S1/7", "latest/level_1_problem_7_sample_0"})
    EXPECT_TRUE(has(left_out, part));
}

TEST_F(EntryFiles, ALinkedSampleShowsTheSandboxItsTargetAloneAndOnlyIfThatIsAnEntry) {
  if (const std::string why = sandbox_unavailable(); !why.empty()) GTEST_SKIP() << why;
  write("problems/level1/7_Matmul.py", "");
  write("store/private", "not for entrants\n");
  write("store/blob", "not for entrants, though it names ModelNew\n");
  shell("mkdir -p in/a; ln -s ../../store/blob in/a/level_1_problem_7_sample_0_kernel.py");
  const ItemFiles refused = files_of_first();
  EXPECT_TRUE(has(refused.defect, "defines no ModelNew"));
  EXPECT_TRUE(refused.all.empty());

  write("store/blob", "class ModelNew: pass\n");
  const ItemFiles files = files_of_first();
  Child reader({{"/bin/sh", "-c", "exec 2>/dev/null; cat level_* ../../store/private"},
                inherit({"PATH", "LD_LIBRARY_PATH"}),
                path("in/a"),
                with_files_of(open_sandbox(), {.files = files.all})});
  EXPECT_EQ(reader.wait({}), Child::Event::kExited);
  EXPECT_EQ(reader.take_output().head, "class ModelNew: pass\n");
  const std::string stamps = stamps_of(files);
  write("store/blob", "class ModelNew: edited = True\n");
  EXPECT_NE(stamps_of(files), stamps);
}

TEST_F(EntryFiles, HiddenItemsAreHiddenAtAnyDepthButALinkHidesNothingElse) {
  if (const std::string why = sandbox_unavailable(); !why.empty()) GTEST_SKIP() << why;
  write_contest_entry("in/a");
  for (const char* name : {".top", "sub/.hidden", "sub/deep/.git/config", "sub/deep/shown"})
    write(fmt::format("in/a/{}", name), fmt::format("{}\n", name));
  fs::create_symlink("deep/shown", path("in/a/sub/.link"));
  Child reader({{"/bin/sh", "-c",
                 "exec 2>/dev/null; cat .top sub/.hidden sub/deep/.git/config sub/deep/shown; "
                 "head -c 99999 /dev/zero >sub/deep/.git/large && echo room"},
                inherit({"PATH", "LD_LIBRARY_PATH"}),
                path("in/a"),
                with_files_of(open_sandbox(), {.files = files_of_first().all})});
  EXPECT_EQ(reader.wait({}), Child::Event::kExited);
  EXPECT_EQ(reader.take_output().head, "sub/deep/shown\n");
}

TEST_F(EntryFiles, TheMostItemsThatAreAllowedFitInASandbox) {
  if (const std::string why = sandbox_unavailable(); !why.empty()) GTEST_SKIP() << why;
  write_contest_entry("in/a");
  shell("cd in/a; touch {1..997}.txt; mkdir -p sub/.{1..1000}");
  const ItemFiles files = files_of_first();
  ASSERT_EQ(files.defect, "");
  Child child({{"/bin/true"}, {}, "/", with_files_of(open_sandbox(), {.files = files.all})});
  EXPECT_EQ(child.wait({}), Child::Event::kExited);
  EXPECT_TRUE(child.succeeded()) << child.take_output().head;
  write("in/a/sub/.one_more", "");
  EXPECT_TRUE(has(files_of_first().defect, "sub brings the hidden files to more than 1000"));
}

TEST_F(EntryFiles, AFolderOfManySourcesIsListedOnceUntilItChanges) {
  shell("mkdir -p in/a; touch in/a/elu_glu_{1..200}.cpp in/a/one.h");
  const Tree tree = find_items(path("in"), Catalog());
  ASSERT_EQ(tree.items.size(), 200U);
  std::this_thread::sleep_for(std::chrono::milliseconds(1200));  // a new folder is not trusted
  const Descriptor events(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  if (::inotify_add_watch(events.get(), path("in/a").c_str(), IN_OPEN | IN_CLOSE) < 0)
    GTEST_SKIP() << "inotify is not available";
  for (const BatchItem& item : tree.items) {
    const ItemFiles files = find_files(item, {});
    ASSERT_EQ(files.all.size(), 2U);
    ASSERT_FALSE(has_prompt(files.source));
  }
  int listings = 0;
  alignas(inotify_event) std::array<char, 1 << 16> bytes{};
  for (ssize_t count = 0; (count = ::read(events.get(), bytes.data(), bytes.size())) > 0;) {
    for (const char* at = bytes.data(); at < bytes.data() + count;) {
      const auto* event = reinterpret_cast<const inotify_event*>(at);
      listings += event->mask == (IN_OPEN | IN_ISDIR) ? 1 : 0;
      at += sizeof *event + event->len;
    }
  }
  EXPECT_EQ(listings, 1);
  write("in/a/two.h", "");
  EXPECT_EQ(find_files(tree.items.at(0), {}).all.size(), 3U);
}

TEST_F(EntryFiles, AFileThatIsReplacedAndPutBackHasChanged) {
  write("in/a/elu_glu.cpp", "source");
  write("in/a/include/deep/one.h", "header");
  for (const char* name : {"elu_glu.cpp", "include/deep/one.h"}) {
    const ItemFiles files = files_of_first();
    const std::string stamps = stamps_of(files);
    write("in/a/include/__pycache__/x.pyc", name);
    EXPECT_EQ(stamps_of(files), stamps);
    shell(
        fmt::format("sleep 0.02; cd in/a; cp -p {0} ../kept; echo >{0}; cp -p ../kept {0}", name));
    EXPECT_NE(stamps_of(files), stamps) << name;
  }
}

TEST_F(EntryFiles, ANameCopiedFromAWebPageIsTheSameAuthorAsOneTyped) {
  write("in/a/elu_glu.cpp", "");
  write("in/b/elu_glu.cpp", "");
  write("authors.JSON", R"({"a": "team a", "b": "team\u00a0a\u00a0"})");
  Tree tree = find_items(path("in"), Catalog());
  EXPECT_EQ(name_authors(tree, path("authors.JSON")), Words());
  EXPECT_EQ(tree.items.at(1).author, "team a");
}

}  // namespace
}  // namespace kjudge::testing
