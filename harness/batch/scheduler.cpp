#include "batch/scheduler.hpp"

#include <algorithm>
#include <thread>

namespace kjudge {

Scheduler::Outcome Scheduler::outcome_of(Verdict verdict, bool second_opinion) {
  if (verdict == Verdict::kJudgeError && second_opinion) return Outcome::kDoubtful;
  return verdict == Verdict::kJudgeError || verdict == Verdict::kCompileError
             ? Outcome::kInconclusive
             : Outcome::kJudged;
}

void Scheduler::work_through(size_t items, const Work& work) {
  for (size_t item = 0; item < items; ++item) left_.push_back({item});
  close();
  run_threads(work);
}

void Scheduler::work_until_closed(const Work& work) {
  keeps_last_lane_ = true;
  run_threads(work);
}

void Scheduler::add(size_t item) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return left_.size() < threads_; });
  left_.push_back({item});
  changed_.notify_all();
}

void Scheduler::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

void Scheduler::run_threads(const Work& work) {
  {
    std::vector<std::jthread> threads(threads_);
    for (size_t i = 0; i < threads_; ++i)
      threads[i] = std::jthread([&, i] { serve(i % lanes_.size(), work); });
  }
  if (thrown_) std::rethrow_exception(thrown_);
}

void Scheduler::serve(size_t lane, const Work& work) {
  std::unique_lock lock(mutex_);
  while (const std::optional<Attempt> attempt = take_attempt(lock, lane)) {
    const bool second_opinion = !attempt->tried_on && has_partner(lane);
    Outcome outcome = Outcome::kFailed;
    ++at_work_;
    try {
      take_turn(
          lock, [&] { outcome = work(attempt->item, lane, second_opinion); }, [&] { --at_work_; });
    } catch (...) {
      if (!thrown_) thrown_ = std::current_exception();
    }
    settle(*attempt, lane, outcome);
  }
}

bool Scheduler::has_partner(size_t lane) const {
  return std::ranges::any_of(
      lanes_, [&](const Lane& other) { return &other != &lanes_[lane] && !other.retired(); });
}

std::optional<Scheduler::Attempt> Scheduler::take_attempt(std::unique_lock<std::mutex>& lock,
                                                          size_t lane) {
  for (; !thrown_ && !lanes_[lane].retired() && (!closed_ || !left_.empty() || at_work_ > 0);
       changed_.wait(lock)) {
    const auto found = std::ranges::find_if(
        left_, [&](const Attempt& one) { return one.tried_on != lane || !has_partner(lane); });
    if (found == left_.end()) continue;
    const Attempt attempt = *found;
    left_.erase(found);
    changed_.notify_all();
    return attempt;
  }
  return std::nullopt;
}

void Scheduler::blame(size_t lane) {
  if (!keeps_last_lane_ || has_partner(lane)) ++lanes_[lane].failures;
}

void Scheduler::settle(const Attempt& attempt, size_t lane, Outcome outcome) {
  if (outcome == Outcome::kFailed) blame(lane);
  if (outcome == Outcome::kJudged) {
    if (!lanes_[lane].retired()) lanes_[lane].failures = 0;
    if (attempt.doubtful && attempt.tried_on != lane) blame(attempt.tried_on.value_or(lane));
  }
  if (attempt.tried_on || outcome < Outcome::kDoubtful) return;
  // An item is retried soon on another device, but on the same one only once that has had time
  // to recover.
  left_.insert(has_partner(lane) ? left_.begin() : left_.end(),
               {attempt.item, lane, outcome == Outcome::kDoubtful});
}

void Scheduler::take_turn(std::unique_lock<std::mutex>& lock, const std::function<void()>& step,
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

void Scheduler::build(const std::function<void()>& step) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return building_ < most_building_ && (overlap_ || built_ == 0); });
  ++building_;
  take_turn(lock, step, [&] { --building_; });
}

void Scheduler::judge(size_t lane, const std::function<void()>& step) {
  std::unique_lock lock(mutex_);
  size_t& judging = lanes_.at(lane).judging;
  ++built_;
  changed_.wait(lock, [&] { return judging < at_once_ && (overlap_ || building_ == 0); });
  ++judging;
  take_turn(lock, step, [&] {
    --judging;
    --built_;
  });
}

}  // namespace kjudge
