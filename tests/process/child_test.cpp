// Talking to a child, pausing it, and what counts against its time limit.
#include "process/child.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <csignal>
#include <thread>

#include "helpers.hpp"
#include "submission/sandbox_policy.hpp"

namespace kjudge::testing {
namespace {

using Event = Child::Event;
using std::chrono::milliseconds;

Launch bash(const std::string& script) {
  return {{"/bin/bash", "-c", script}, inherit({"PATH", "LD_LIBRARY_PATH"}), "/", {}};
}

std::string next_line(Child& child) {
  return child.wait({}) == Event::kLine ? child.take_line() : "no line";
}

/// Waits a few seconds at most for so many processes of that name to show as stopped.
bool has_stopped(const Child& child, const std::string& name, int count) {
  for (const Stopwatch waited; waited.seconds() < 10;
       std::this_thread::sleep_for(milliseconds(5))) {
    const auto stopped = [&](const ProcessInfo& process) {
      const auto status = try_read_file(fmt::format("/proc/{}/status", process.pid));
      return process.name == name && has(status.value_or(""), "State:\tT");
    };
    if (std::ranges::count_if(child.processes(), stopped) == count) return true;
  }
  return false;
}

class AChild : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() != "sandboxed") return;
    if (const std::string why = sandbox_unavailable(); !why.empty()) GTEST_SKIP() << why;
  }
  static Launch placed(Launch launch) {
    if (GetParam() == "sandboxed") launch.sandbox = open_sandbox();
    return launch;
  }
};

TEST_P(AChild, PausesWithItsWholeGroupAndStillEndsCleanly) {
  Child child(placed(bash("(cat <&4 >&4; exit) & wait $!")));
  for (int turn = 0; turn < 300; ++turn) {
    child.pause();
    child.send_line(std::to_string(turn));
    child.resume();
    ASSERT_EQ(next_line(child), std::to_string(turn));
  }
  child.pause();
  EXPECT_TRUE(has_stopped(child, "bash", 2));
  EXPECT_TRUE(has_stopped(child, "cat", 1));
  child.close_channel();
  EXPECT_EQ(child.wait({}), Event::kExited);
  EXPECT_TRUE(child.succeeded());
  child.pause();
  child.resume();
  EXPECT_TRUE(child.succeeded());
}

TEST_P(AChild, StopsWithWhatHasLeftItsGroupAndAllGoOn) {
  Child child(placed(bash("setsid cat <&4 >&4 & wait $!")));
  child.send_line("before");
  ASSERT_EQ(next_line(child), "before");
  child.pause();
  child.stop();
  EXPECT_TRUE(has_stopped(child, "cat", 1));
  child.send_line("after");
  EXPECT_EQ(next_line(child), "after");
}

TEST_P(AChild, LeavesNoProcessWhenDestroyedWhilePaused) {
  std::vector<ProcessInfo> processes;
  {
    Child child(placed(bash("sleep 600 & echo >&4; wait")));
    ASSERT_EQ(next_line(child), "");
    child.pause();
    processes = child.processes();
  }
  ASSERT_GE(processes.size(), 2U);
  for (const ProcessInfo& process : processes) EXPECT_NE(::kill(process.pid, 0), 0);
}

TEST_P(AChild, TakesLongLinesWholeAndInOrder) {
  Child child(placed(bash("cat <&4 >&4")));
  const Words lines{std::string(5 << 20, 'a'), "short", std::string(3 << 20, 'b')};
  for (const std::string& line : lines) child.send_line(line);
  child.close_channel();
  for (const std::string& line : lines) EXPECT_TRUE(next_line(child) == line);
  EXPECT_EQ(child.wait({}), Event::kExited);
}

INSTANTIATE_TEST_SUITE_P(Either, AChild, ::testing::Values("plain", "sandboxed"), ByName());

TEST(Child, ALongLineThatIsNeverReadEndsInTheTimeLimit) {
  Child child(bash("sleep 600"));
  child.send_line(std::string(5 << 20, 'a'));
  EXPECT_EQ(child.wait({.seconds = 0.1}), Event::kTimeLimit);
}

TEST(Child, ReceivesADescriptorOnceWithItsLine) {
  const std::optional<fs::path> python = find_program("python3");
  if (!python) GTEST_SKIP() << "PATH has no python3";
  const ScratchFolder folder;
  write_file_atomically(folder.path() / "file", "passed");
  Child child({{*python, "-c", R"(
import os, socket
channel, size, passed = socket.socket(fileno=4), 0, []
while (part := socket.recv_fds(channel, 1 << 16, 4))[0]:
    size, passed = size + len(part[0]), passed + part[1]
print(size, *(os.read(one, 99).decode() for one in passed))
)"},
               inherit({"PATH", "LD_LIBRARY_PATH"})});
  child.send_line(std::string(999'999, 'a'));
  child.send_line(std::string(999'999, 'b'),
                  Descriptor(::open((folder.path() / "file").c_str(), O_RDONLY)).get());
  child.close_channel();
  EXPECT_EQ(child.wait({}), Event::kExited);
  EXPECT_EQ(child.take_output().head, "2000000 passed\n");
}

TEST(Child, TimeInWhichTheWholeTreeIsStoppedDoesNotCount) {
  const auto wait_through_a_stop = [] {
    // A subshell stands for the scheduler: it stops the waiting process and the script.
    Child child(
        bash(fmt::format("read <&4; sleep 0.2; (kill -STOP {0} $$; sleep 2.5; "
                         "kill -CONT {0}; sleep 0.1; kill -CONT $$); echo done >&4",
                         ::getpid())));
    child.send_line("");
    const bool answered = child.wait({.seconds = 2}) == Event::kLine;
    ::_exit(answered && child.stopped_s() > 2 ? 0 : 1);
  };
  // In a process of its own, so that the shell that runs the tests sees no job stop.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(wait_through_a_stop(), ::testing::ExitedWithCode(0), "");
}

TEST(Child, AProgramThatStopsItselfStillMeetsItsLimit) {
  Child child(bash("kill -STOP $$"));
  EXPECT_EQ(child.wait({.seconds = 0.3}), Event::kTimeLimit);
}

}  // namespace
}  // namespace kjudge::testing
