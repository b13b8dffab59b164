// The engine as a library: requests in, records out.
#include <future>
#include <latch>

#include "helpers.hpp"
#include "run/run.hpp"

namespace kjudge::testing {
namespace {

/// Lets no request judge before both are ready to.
class Together final : public Events {
 public:
  void while_judging(const std::function<void()>& step) override {
    ready_.arrive_and_wait();
    step();
  }

 private:
  std::latch ready_{2};
};

class Engine : public OnEachDevice {
 protected:
  static Request request(const std::string& task, const std::string& shape, Events& events) {
    return make_request({.cases = {.tasks = {task}, .shapes = {shape}}, .device = device()},
                        events);
  }
};

TEST_P(Engine, RunsTwoRequestsAtOnceInOneProcess) {
  Together events;
  const Request first = request("elu_glu", "64x128", events);
  const Request second = request("softmax2d", "2x5x7x9", events);
  Machine machine(first, events);
  auto other = std::async(std::launch::async, [&] { return run(second, machine, events); });
  const std::array records{run(first, machine, events), other.get()};
  for (const Record& record : records) {
    EXPECT_EQ(verdicts(record), Words{"accepted"});
    EXPECT_TRUE(record.results.at(0).speedup);
  }
  EXPECT_EQ(records[0].results.at(0).cases.at(0).shape, (Shape{64, 128}));
  EXPECT_EQ(records[1].results.at(0).cases.at(0).shape, (Shape{2, 5, 7, 9}));
  EXPECT_NE(records[0].seed, records[1].seed);
}

INSTANTIATE_TEST_SUITE_P(, Engine, both_devices(), ByName());

using PublicHeaders = InFolder;

TEST_F(PublicHeaders, EachCompilesAloneWithNothingElseOfOurs) {
  const Ran ran = shell("cp -r " + source_path("harness/include").string() + R"( include
      for header in include/*.h; do
        echo "#include <${header#include/}>" | ${CXX:-g++} -std=c++20 -Iinclude -fsyntax-only -xc++ - && echo $header
      done | diff - <(ls include/*.h))");
  EXPECT_EQ(ran.status, 0) << ran.out << ran.err;
}

}  // namespace
}  // namespace kjudge::testing
