#include "batch/lanes.hpp"

#include <thread>

namespace kjudge {

void Lanes::work_through(size_t items, const Work& work) {
  for (size_t item = 0; item < items; ++item) left_.push_back({item, /*last=*/false});
  {
    std::vector<std::jthread> threads(threads_);
    for (size_t i = 0; i < threads_; ++i)
      threads[i] = std::jthread([&, i] { serve(i % lanes_.size(), work); });
  }
  if (thrown_) std::rethrow_exception(thrown_);
}

void Lanes::serve(size_t lane, const Work& work) {
  constexpr int kMostFailures = 3;
  int& failures = lanes_[lane].failures;
  std::unique_lock lock(mutex_);
  while (!left_.empty() && !thrown_ && failures < kMostFailures) {
    const Attempt attempt = left_.front();
    left_.pop_front();
    bool done = false;
    try {
      take_turn(
          lock, [&] { done = work(attempt.item, lane); }, [] {});
    } catch (...) {
      if (!thrown_) thrown_ = std::current_exception();
    }
    failures = done ? 0 : failures + 1;
    if (!done && !attempt.last) left_.push_back({attempt.item, /*last=*/true});
  }
}

void Lanes::take_turn(std::unique_lock<std::mutex>& lock, const std::function<void()>& step,
                      const std::function<void()>& after) {
  lock.unlock();
  std::exception_ptr thrown;
  try {
    step();
  } catch (...) {
    thrown = std::current_exception();
  }
  lock.lock();
  after();
  changed_.notify_all();
  if (thrown) std::rethrow_exception(thrown);
}

void Lanes::build(const std::function<void()>& step) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return overlap_ || built_ == 0; });
  ++building_;
  take_turn(lock, step, [&] { --building_; });
}

void Lanes::judge(size_t lane, const std::function<void()>& step) {
  std::unique_lock lock(mutex_);
  bool& judging = lanes_.at(lane).judging;
  ++built_;
  changed_.wait(lock, [&] { return !judging && (overlap_ || building_ == 0); });
  judging = true;
  take_turn(lock, step, [&] {
    judging = false;
    --built_;
  });
}

}  // namespace kjudge
