// How a batch shares its items among several devices.
#include "batch/scheduler.hpp"

#include <atomic>
#include <latch>
#include <set>
#include <thread>

#include "helpers.hpp"

namespace kjudge::testing {
namespace {

using enum Scheduler::Outcome;

void pause_briefly() { std::this_thread::sleep_for(std::chrono::milliseconds(1)); }

TEST(Lanes, EveryDeviceWorksAtOnceWhileOthersBuild) {
  Scheduler lanes(3, 4, /*overlap=*/true);
  std::latch all_at_work(4);
  std::array<std::atomic<int>, 3> begun{};
  lanes.work_through(4, [&](size_t /*item*/, size_t lane, bool /*again*/) {
    const auto meet = [&] { all_at_work.arrive_and_wait(); };
    ++begun.at(lane) == 1 ? lanes.judge(lane, meet) : lanes.build(meet);
    return kJudged;
  });
  EXPECT_EQ(std::tuple(begun[0].load(), begun[1].load(), begun[2].load()), std::tuple(2, 1, 1));
}

TEST(Lanes, ADeviceJudgesOneAtATimeAndWithoutOverlapNothingBuilds) {
  for (const bool overlap : {false, true}) {
    Scheduler lanes(2, 6, overlap);
    std::array<std::atomic<int>, 2> judging{};
    std::atomic<int> building = 0;
    std::vector<int> times_judged(60);
    lanes.work_through(times_judged.size(), [&](size_t item, size_t lane, bool /*again*/) {
      lanes.build([&] { ++building, pause_briefly(), --building; });
      lanes.judge(lane, [&] {
        EXPECT_EQ(++judging.at(lane), 1);
        pause_briefly();
        EXPECT_TRUE(overlap || building == 0);
        --judging.at(lane);
        ++times_judged[item];
      });
      return kJudged;
    });
    EXPECT_EQ(times_judged, std::vector<int>(60, 1));
  }
}

TEST(Lanes, BuildsKeepTheirNumberWhileOthersAreJudged) {
  Scheduler lanes(1, threads_for(2, 1, /*overlap=*/true, 100), /*overlap=*/true, 2, /*builds=*/2);
  std::latch two_and_two(4);
  std::atomic<int> begun = 0;
  std::atomic<int> building = 0;
  lanes.work_through(40, [&](size_t /*item*/, size_t lane, bool /*again*/) {
    int place = 0;
    lanes.build([&] {
      EXPECT_LE(++building, 2);
      place = begun++;
      place == 2 || place == 3 ? two_and_two.arrive_and_wait() : pause_briefly();
      --building;
    });
    lanes.judge(lane, [&] { place < 2 ? two_and_two.arrive_and_wait() : pause_briefly(); });
    return kJudged;
  });
  EXPECT_EQ(begun, 40);
}

TEST(Lanes, FurtherThreadsNeedOverlapAndMemory) {
  EXPECT_EQ(threads_for(7, 1, /*overlap=*/true, 32), 14);
  EXPECT_EQ(threads_for(62, 1, /*overlap=*/true, 256), 70);
  EXPECT_EQ(threads_for(7, 1, /*overlap=*/true, 9), 9);
  EXPECT_EQ(threads_for(2, 2, /*overlap=*/true, 1), 2);
  EXPECT_EQ(threads_for(7, 1, /*overlap=*/false, 32), 7);
}

TEST(Lanes, ABrokenDeviceRetiresAndItsItemsGoElsewhere) {
  Scheduler lanes(2, 2, /*overlap=*/true);
  std::atomic<int> failures = 0;
  std::vector<int> times_judged(20);
  lanes.work_through(times_judged.size(), [&](size_t item, size_t lane, bool /*again*/) {
    if (lane == 1) return ++failures, kFailed;
    while (failures < 3) pause_briefly();
    pause_briefly();
    return ++times_judged[item], kJudged;
  });
  EXPECT_EQ(failures, 3);
  EXPECT_EQ(times_judged, std::vector<int>(20, 1));
}

TEST(Lanes, ItemsThatNeedNoDeviceDoNotKeepABrokenOneAtWork) {
  Scheduler lanes(1, 1, /*overlap=*/true);
  int begun = 0;
  lanes.work_through(20, [&](size_t item, size_t /*lane*/, bool second_opinion) {
    EXPECT_FALSE(second_opinion);
    return ++begun, item % 2 == 0 ? kFailed : kInconclusive;
  });
  EXPECT_EQ(begun, 5);
}

TEST(Lanes, ItemsThatAreDoubtfulEverywhereRetireNoDevice) {
  Scheduler lanes(2, 2, /*overlap=*/true);
  std::vector<std::multiset<size_t>> tried_on(40);
  lanes.work_through(tried_on.size(), [&](size_t item, size_t lane, bool second_opinion) {
    tried_on[item].insert(lane);
    return second_opinion ? kDoubtful : kInconclusive;
  });
  EXPECT_EQ(tried_on, std::vector(40, std::multiset<size_t>{0, 1}));
}

TEST(Lanes, ADeviceWhoseDoubtsAnotherDispelsRetires) {
  Scheduler lanes(2, 2, /*overlap=*/true);
  std::atomic<int> doubts = 0;
  std::atomic<int> judged = 0;
  int judged_with_a_partner = 0;
  lanes.work_through(20, [&](size_t /*item*/, size_t lane, bool second_opinion) {
    if (lane == 1) {
      for (++doubts; doubts == 4 && judged < 19;) pause_briefly();
      return kDoubtful;
    }
    while (doubts < 4) pause_briefly();
    judged_with_a_partner += second_opinion ? 1 : 0;
    return ++judged, kJudged;
  });
  EXPECT_EQ(judged, 20);
  EXPECT_LE(judged_with_a_partner, 1);
}

TEST(Lanes, ItemsThatComeLaterAreAllJudgedByTheDeviceThatWorks) {
  Scheduler lanes(2, 2, /*overlap=*/true);
  std::atomic<int> doubts = 0;
  std::vector<int> times_judged(40);
  std::jthread working([&] {
    lanes.work_until_closed([&](size_t item, size_t lane, bool /*second_opinion*/) {
      if (lane == 1) return ++doubts, kDoubtful;
      return ++times_judged[item], kJudged;
    });
  });
  for (size_t item = 0; item < times_judged.size(); ++item) {
    lanes.add(item);
    pause_briefly();
  }
  lanes.close();
  working.join();
  EXPECT_EQ(times_judged, std::vector<int>(40, 1));
  EXPECT_LT(doubts, 10);
}

TEST(Lanes, WhileItemsMayComeTheLastDeviceStaysAtWork) {
  Scheduler lanes(2, 4, /*overlap=*/true);
  std::vector<int> attempts(20);
  std::jthread working([&] {
    lanes.work_until_closed([&](size_t item, size_t /*lane*/, bool /*second_opinion*/) {
      return ++attempts[item], kFailed;
    });
  });
  for (size_t item = 0; item < attempts.size(); ++item) lanes.add(item);
  lanes.close();
  working.join();
  EXPECT_EQ(attempts, std::vector<int>(20, 2));
}

TEST(Lanes, AnExceptionEndsTheWork) {
  Scheduler lanes(1, 3, /*overlap=*/false);
  std::atomic<int> begun = 0;
  const auto work = [&](size_t /*item*/, size_t lane, bool /*again*/) {
    ++begun;
    lanes.judge(lane, [] { throw std::runtime_error("the disk is full"); });
    return kJudged;
  };
  EXPECT_THROW(lanes.work_through(50, work), std::runtime_error);
  EXPECT_LE(begun, 3);
}

}  // namespace
}  // namespace kjudge::testing
