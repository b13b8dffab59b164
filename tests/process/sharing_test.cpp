// How judgings share a GPU, and how one keeps its processes on one core.
#include <fmt/core.h>
#include <sys/file.h>

#include <atomic>
#include <thread>

#include "device/device.hpp"
#include "helpers.hpp"
#include "judge/supervisor.hpp"
#include "judge/turn.hpp"
#include "process/one_core.hpp"
#include "record/record_json.hpp"
#include "submission/python.hpp"
#include "support/errors.hpp"

namespace kjudge::testing {
namespace {

class GpuLocks : public InFolder {
 protected:
  using Use = GpuLock::Use;

  void SetUp() override { ::setenv("KJUDGE_LOCK_DIR", path("").c_str(), 1); }
  void TearDown() override { ::unsetenv("KJUDGE_LOCK_DIR"); }

  static bool must_wait(const std::string& uuid, Use use) {
    try {
      const GpuLock lock(uuid, use, [] { throw std::logic_error("waiting"); });
      return false;
    } catch (const std::logic_error&) {
      return true;
    }
  }
};

TEST_F(GpuLocks, TimingHasItsGpuAloneAndChecksShareTheirs) {
  {
    const GpuLock timing("GPU-a", Use::kTiming, [] {});
    EXPECT_TRUE(must_wait("GPU-a", Use::kTiming));
    EXPECT_TRUE(must_wait("GPU-a", Use::kChecking));
    EXPECT_FALSE(must_wait("GPU-b", Use::kTiming));
  }
  const GpuLock checking("GPU-a", Use::kChecking, [] {});
  EXPECT_FALSE(must_wait("GPU-a", Use::kChecking));
  EXPECT_TRUE(must_wait("GPU-a", Use::kTiming));
}

TEST_F(GpuLocks, TenantsAreCountedWhileTheyLive) {
  std::vector<GpuTenant> tenants;
  for (const char* uuid : {"GPU-a", "GPU-b", "GPU-a", "GPU-a"}) tenants.emplace_back(uuid);
  EXPECT_EQ(GpuTenant::count("GPU-a"), 3);
  tenants.pop_back();
  EXPECT_EQ(GpuTenant::count("GPU-a"), 2);
  EXPECT_EQ(GpuTenant::count("GPU-c"), 0);
}

TEST_F(GpuLocks, ACheckSeesWhoWouldTimeAndCanGiveWay) {
  GpuLock held("GPU-a", Use::kChecking, [] {});
  EXPECT_FALSE(held.wanted_for_timing());
  EXPECT_FALSE(held.others_stopped());
  std::atomic<bool> saw_it_stopped = false;
  const std::jthread other(
      [&] { saw_it_stopped = GpuLock("GPU-a", Use::kTiming, [] {}).others_stopped(); });
  while (!held.wanted_for_timing()) std::this_thread::yield();
  held.give_way(/*memory_too=*/false);
  EXPECT_TRUE(saw_it_stopped);
  EXPECT_TRUE(must_wait("GPU-a", Use::kTiming));
}

TEST_F(GpuLocks, TheWholeGpuComesOnlyWithEveryonesMemory) {
  GpuLock held("GPU-a", Use::kChecking, [] {});
  std::atomic<bool> had_turn = false;
  const std::jthread other([&] {
    const GpuLock lock("GPU-a", Use::kWhole, [] {});
    had_turn = true;
  });
  while (!held.wanted()) std::this_thread::yield();
  EXPECT_FALSE(held.wanted_for_timing());
  held.give_way(/*memory_too=*/false);
  EXPECT_FALSE(had_turn);
  held.give_way(/*memory_too=*/true);
  EXPECT_TRUE(had_turn);
}

TEST_F(GpuLocks, ATimerThatWaitsForTheWholeGpuLetsAStoppedCheckEnd) {
  std::optional<GpuLock> checking(std::in_place, "GPU-a", Use::kChecking, [] {});
  std::atomic<bool> check_ended = false;
  const std::jthread timer([&] {
    GpuLock lock("GPU-a", Use::kTiming, [] {});
    EXPECT_TRUE(lock.others_stopped());
    lock.wait_for_whole();
    EXPECT_TRUE(check_ended);
    EXPECT_FALSE(lock.others_stopped());
  });
  while (!checking->wanted_for_timing()) std::this_thread::yield();
  checking->give_way(/*memory_too=*/true);
  for (const Stopwatch clock; clock.seconds() < 0.05;) EXPECT_FALSE(checking->wanted());
  check_ended = true;
  checking.reset();
}

TEST_F(GpuLocks, ASharerDefersOnlySoLong) {
  FairLock first(lock_path("a"), 0);
  FairLock second(lock_path("a"), 0);
  EXPECT_TRUE(first.take(/*alone=*/false, [] {}));
  first.release();
  const Descriptor claim = take_lock(lock_path("a.timers"), LOCK_SH, [] {});
  EXPECT_FALSE(second.take(/*alone=*/false, [] {}));
}

TEST_F(GpuLocks, OneWhoWaitsGoesBeforeOneWhoComesBack) {
  std::optional<GpuLock> held(std::in_place, "GPU-a", Use::kTiming, [] {});
  std::atomic<bool> waits = false;
  std::atomic<bool> had_turn = false;
  const std::jthread other([&] {
    const GpuLock lock("GPU-a", Use::kTiming, [&] { waits = true; });
    had_turn = true;
  });
  while (!waits) std::this_thread::yield();
  held.reset();
  const GpuLock again("GPU-a", Use::kTiming, [] {});
  EXPECT_TRUE(had_turn);
}

/// The lock is that of a GPU, and the processes are the cpu device's.
class Turns : public GpuLocks {
 protected:
  static ProcessSlot::Start start(ProcessSetup::Side side,
                                  const std::optional<Launch>& program = {}) {
    return [=] {
      return std::make_unique<ServerProcess>(
          ProcessSetup{.side = side, .device = "cpu", .python = program});
    };
  }

  /// A process that leaves the file `pid`, greets, and then runs `script` in the test's folder.
  /// `say FILE` answers with a file's line. It starts no `cat`, which might be found as a stray.
  ProcessSlot::Start scripted(ProcessSetup::Side side, const std::string& script) const {
    write("greeting", format_reply({.environment = Environment()}) + '\n');
    const std::string whole =
        fmt::format(R"(say() {{ read -r text < $1; printf '%s\n' "$text" >&4; }}
                       cd {}; printf $$ > pid; say greeting; {})",
                    path("").string(), script);
    return start(side, Launch{{"/bin/sh", "-c", whole}});
  }
};

TEST_F(Turns, AWorkerIsStoppedInMidAnswerForATimingAndLosesNoTimeByIt) {
  ProcessSlot checker(start(ProcessSetup::Side::kChecker));
  ProcessSlot worker(scripted(
      ProcessSetup::Side::kWorker,
      "read -r line <&4; : > asked; until [ -e go ]; do :; done; echo {} >&4; read -r line <&4"));
  constexpr double kAllowedS = 2;
  worker.get().allow({kAllowedS, int64_t{1} << 30});

  const Turn shared(GpuLock("GPU-a", Use::kChecking, [] {}), checker, &worker);
  const std::jthread timer([&] {
    while (!fs::exists(path("asked"))) std::this_thread::yield();
    ProcessSlot own_checker(start(ProcessSetup::Side::kChecker));
    const Turn alone(GpuLock("GPU-a", Use::kTiming, [] {}), own_checker);
    EXPECT_TRUE(own_checker.running()) << "it was not asked whether the device is quiet";
    EXPECT_TRUE(has(try_read_file(fmt::format("/proc/{}/stat", read("pid"))).value_or(""), ") T "));
    write("go", "");
    std::this_thread::sleep_for(std::chrono::duration<double>(kAllowedS));
  });
  EXPECT_NO_THROW(worker.get().ask(LookAgain()));
}

TEST_F(Turns, AProbeThatFailsDoesNotCountAsAQuietGpu) {
  write("refusal", format_reply({.failure = FailureReport{Verdict::kJudgeError, "no"}}) + '\n');
  ProcessSlot checker(
      scripted(ProcessSetup::Side::kChecker, "while read -r line <&4; do say refusal; done"));

  std::atomic<bool> checking = false;
  std::atomic<bool> case_ended = false;
  const std::jthread other([&] {
    GpuLock lock("GPU-a", Use::kChecking, [] {});
    checking = true;
    while (!lock.wanted_for_timing()) std::this_thread::yield();
    lock.give_way(/*memory_too=*/false);
    case_ended = true;
  });
  while (!checking) std::this_thread::yield();
  const Turn alone(GpuLock("GPU-a", Use::kTiming, [] {}), checker);
  EXPECT_TRUE(case_ended);
}

class Supervising : public Turns {
 protected:
  Supervisor supervisor(const Reply& to_load, const Reply& to_the_rest, int other_tenants) {
    other_tenants_ = other_tenants;
    write("first", format_reply(to_load) + '\n');
    write("later", format_reply(to_the_rest) + '\n');
    const GpuTurns turns{.take =
                             [this](Use use) {
                               turns_.emplace_back(use, worker_lives());
                               before_turn_();
                               return GpuLock("GPU-a", use, [] {});
                             },
                         .tenants =
                             [this] {
                               return other_tenants_ + (checker_.running() ? 1 : 0) +
                                      (worker_lives() ? 1 : 0);
                             },
                         .make_room = [] {},
                         .after_timing = [] {}};
    const auto worker =
        scripted(ProcessSetup::Side::kWorker,
                 "reply=first; while read -r line <&4; do say $reply; reply=later; done");
    return {{checker_, worker, int64_t{1} << 30, turns}, {SubmissionSpec()}};
  }

  bool worker_lives() const {
    return fs::exists(path("pid")) && fs::exists("/proc/" + read("pid"));
  }

  static CaseJob job() {
    return {.problem = find_problem("elu_glu"),
            .spec = {.shape = {4, 8}, .params = {1}},
            .mode = CheckOnly(),
            .timeout_s = 60};
  }

  ProcessSlot checker_{start(ProcessSetup::Side::kChecker)};
  /// Each turn that was asked for, and whether a worker lived as it began.
  std::vector<std::pair<Use, bool>> turns_;
  std::function<void()> before_turn_ = [] {};
  int other_tenants_ = 0;
};

TEST_F(Supervising, ALoadThatLacksMemoryEndsInItsTurnAndIsTriedAgainAlone) {
  const Reply no_memory{.failure = FailureReport{Verdict::kMemoryLimit, "no room"}};
  EXPECT_EQ(supervisor(no_memory, {}, 0).attempt(job()).result.message, "no room");
  EXPECT_EQ(turns_, (decltype(turns_){{Use::kChecking, false}, {Use::kChecking, false}}));

  turns_.clear();
  EXPECT_TRUE(has(supervisor(no_memory, {}, 1).attempt(job()).result.message, "Other judgings"));
  EXPECT_EQ(turns_, (decltype(turns_){{Use::kChecking, false},
                                      {Use::kChecking, false},
                                      {Use::kWhole, false},
                                      {Use::kWhole, false}}));
}

TEST_F(Supervising, ASlowLoadIsTriedAgainThoughItsNeighbourHasLeft) {
  before_turn_ = [this] { other_tenants_ = turns_.size() == 1 ? 1 : 0; };
  supervisor({.failure = FailureReport{Verdict::kTimeLimit, "slow"}}, {}, 0).attempt(job());
  EXPECT_EQ(turns_.back().first, Use::kWhole);
}

TEST_F(Supervising, AWorkerThatFindsNoMemoryToStartIsStartedAgainAlone) {
  const Reply loaded{.failure = FailureReport{Verdict::kCompileError, "it has started"}};
  const auto greet = [this](const Reply& reply) { write("greeting", format_reply(reply) + '\n'); };
  const Reply full{.failure = FailureReport{Verdict::kJudgeError, "CUDA: out of memory"}};
  before_turn_ = [&] {
    greet(turns_.back().first == Use::kWhole ? Reply{.environment = Environment()} : full);
  };
  EXPECT_EQ(supervisor(loaded, {}, 1).attempt(job()).result.message, "it has started");

  before_turn_ = [&] { greet(full); };
  EXPECT_THROW(supervisor(loaded, {}, 1).attempt(job()), MachineError);
}

TEST_F(Supervising, ItsLastWorkerEndsInATurn) {
  const Reply no_build{.failure = FailureReport{Verdict::kCompileError, "no"}};
  EXPECT_FALSE(supervisor({}, no_build, 0).attempt(job()).tainted);
  EXPECT_EQ(turns_.size(), 3) << "to load, for the case, and to end";
  EXPECT_EQ(turns_.back(), std::pair(Use::kChecking, true));
  EXPECT_FALSE(worker_lives());
}

using Cores = GpuLocks;

TEST_F(Cores, OneCoreMovesTheCallerAndTheOthersAndPutsThemBack) {
  const Child child(Launch{{"/bin/sh", "-c", "read line <&4"}});
  const Child late(Launch{{"/bin/sh", "-c", "read line <&4"}});
  const auto cores_of = [](pid_t thread) {
    cpu_set_t cores{};
    ::sched_getaffinity(thread, sizeof cores, &cores);
    return cores;
  };
  const cpu_set_t before = cores_of(0);
  {
    const OneCore core({child.keeper()});
    const std::array now{cores_of(0), cores_of(child.keeper())};
    EXPECT_EQ(CPU_COUNT(now.data()), 1);
    EXPECT_TRUE(CPU_EQUAL(now.data(), &now[1]));
    const OneCore same_core({late.keeper()});
    const cpu_set_t unmoved = cores_of(late.keeper());
    EXPECT_TRUE(CPU_EQUAL(&unmoved, &before));
  }
  for (const cpu_set_t& after : {cores_of(0), cores_of(child.keeper())})
    EXPECT_TRUE(CPU_EQUAL(&after, &before));
}

using Quiet = OnEachDevice;

TEST_P(Quiet, AStoppedProcessIsSeenUntilItsKernelEnds_py) {
  if (const std::string why = pytorch_unavailable("cuda"); !why.empty()) GTEST_SKIP() << why;
  const auto device = open_device("cuda");
  constexpr const char* kSpinsForSeconds =
      "import os, torch; torch.cuda._sleep(5 * 10**9); os.write(4, b'\\n');"
      "torch.cuda.synchronize(); os.write(4, b'\\n'); os.read(4, 1)";
  Child other(Launch{{find_python(""), "-c", kSpinsForSeconds},
                     inherit({"PATH", "LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES"})});
  ASSERT_EQ(other.wait({}), Child::Event::kLine);
  other.take_line();
  other.stop();
  EXPECT_FALSE(device->await_quiet());
  ASSERT_EQ(other.wait({}), Child::Event::kLine);
  const GpuLock alone(device->environment().device_uuid, GpuLock::Use::kWhole, [] {});
  EXPECT_TRUE(device->await_quiet());
}

TEST_P(Quiet, ATimingWaitsOutAnotherEntrysLongKernel_py) {
  if (const std::string why = pytorch_unavailable("cuda"); !why.empty()) GTEST_SKIP() << why;
  write("model.py", R"(import torch
class Model(torch.nn.Module):
    def forward(self, x): return x * 2
def get_inputs(): return [torch.randn(64, 64)]
)");
  write("slow.py", R"(import pathlib, torch
class ModelNew(torch.nn.Module):
    def forward(self, x):
        if not pathlib.Path("spins").exists():
            torch.cuda._sleep(16 * 10**9)
            pathlib.Path("spins").touch()
        return x + x
)");
  const Ran ran = shell(R"(
      $KJUDGE check --reference model.py --submission slow.py --declared-only --device cuda &
      until [ -e spins ] || ! kill -0 $!; do sleep 0.1; done
      KJUDGE_TIMELINE=steps $KJUDGE run elu_glu --shape 4096x4096 --device cuda --json timed.json
      wait $!)");
  ASSERT_EQ(ran.status, 0) << ran.out << ran.err;
  EXPECT_TRUE(has(read("steps"), "for the whole GPU"));
  const Record record = parse_record(read("timed.json"));
  const Timing timing = record.results.at(0).cases.at(0).timing.value_or(Timing());
  EXPECT_TRUE(timing.held);
  EXPECT_LT(std::ranges::max(timing.samples.time_us), 2 * timing.time_us);
}

using Crowded = OnEachDevice;

TEST_P(Crowded, ACaseThatLacksMemoryBesideOthersIsTriedAgainAlone_py) {
  if (const std::string why = pytorch_unavailable("cuda"); !why.empty()) GTEST_SKIP() << why;
  ::setenv("KJUDGE_LOCK_DIR", path("").c_str(), 1);  // as for the test's commands
  const GpuTenant other(open_device("cuda")->environment().device_uuid);
  ::unsetenv("KJUDGE_LOCK_DIR");
  write("entry.py", R"(import torch
class ModelNew(torch.nn.Module):
    def forward(self, x): return x + x
)");
  // The reference runs short once: in its float64 pass, or as soon as it is called.
  for (const char* when : {"x.dtype == torch.float64", "True"}) {
    write("model.py", fmt::format(R"(import pathlib, torch
class Model(torch.nn.Module):
    def forward(self, x):
        if {} and not pathlib.Path("lacked").exists():
            pathlib.Path("lacked").touch()
            raise torch.cuda.OutOfMemoryError("CUDA out of memory")
        return x * 2
def get_inputs(): return [torch.randn(64, 64)]
)",
                                  when));
    const Record record =
        judged("check --reference model.py --submission entry.py --declared-only --device cuda");
    EXPECT_TRUE(fs::remove(path("lacked"))) << when;
    EXPECT_EQ(verdicts(record), Words{"accepted"}) << when;
    EXPECT_EQ(record.results.at(0).cases.at(0).warnings, Words()) << when;
  }
}

INSTANTIATE_TEST_SUITE_P(, Crowded, ::testing::Values(std::string("cuda")), ByName());
INSTANTIATE_TEST_SUITE_P(, Quiet, ::testing::Values(std::string("cuda")), ByName());

}  // namespace
}  // namespace kjudge::testing
