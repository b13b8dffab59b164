// An engine that stays open, and judges requests as they come, several at once.
#pragma once

#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <variant>
#include <vector>

#include "batch/scheduler.hpp"
#include "run/machine.hpp"

namespace kjudge {

class Service {
 public:
  /// A record, or the UsageError or MachineError that stood in its way.
  using Answer = std::variant<Record, std::exception_ptr>;
  struct Order {
    RunOptions options;  ///< without those that the service was opened with
    bool timed = true;
    std::function<void(const Answer&)> deliver;  ///< called on another thread
  };

  /// Of the options, it takes the device, the Python, the variables and the sandbox. With `jobs` 0
  /// it chooses how many orders to work on at once. Throws UsageError or MachineError.
  Service(RunOptions options, size_t jobs, Events& events);
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  /// Finishes the orders that it has taken.
  ~Service();

  /// Waits while every thread is busy and as many orders again are waiting.
  void submit(Order order);

  size_t jobs() const { return scheduler_->threads(); }
  std::vector<Environment> devices() const;

 private:
  Scheduler::Outcome attempt(size_t number, size_t lane, bool second_opinion);
  Record judge(const Order& order, size_t lane);

  const RunOptions options_;
  Events& events_;
  std::vector<std::unique_ptr<Machine>> machines_;
  std::unique_ptr<Scheduler> scheduler_;
  std::mutex mutex_;
  std::map<size_t, Order> orders_;  ///< those with no answer yet, by their number
  size_t submitted_ = 0;
  std::jthread working_;  ///< last, so that it ends before the rest does
};

}  // namespace kjudge
