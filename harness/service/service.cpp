#include "service/service.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "batch/batch_plan.hpp"
#include "batch/scheduled_events.hpp"
#include "run/all_machines.hpp"
#include "run/run.hpp"
#include "submission/builder.hpp"
#include "support/errors.hpp"

namespace kjudge {

Service::Service(RunOptions options, size_t jobs, Events& events)
    : options_(std::move(options)), events_(events) {
  MachineSpec spec = machine_spec(options_, parse_device(options_.device));
  spec.sandboxed = options_.sandbox.value_or(true);
  machines_ = open_machines(spec, events, [](Machine& /*machine*/) {});
  const size_t lanes = machines_.size();
  const std::string& device = machines_.front()->environment().device;
  const bool overlap = builds_overlap_timing(device, static_cast<int>(lanes));
  // Judgings on the cpu device take each other's cores, so they overlap only when asked to.
  const bool crowd_cpu = device == "cpu" && jobs > 1;
  const size_t builds = jobs > 0 ? jobs : build_threads(overlap, lanes, /*python=*/true);
  const size_t threads =
      jobs > 0 ? jobs : threads_for(builds, lanes, overlap, submissions_that_fit(/*python=*/true));
  scheduler_ = std::make_unique<Scheduler>(lanes, threads, overlap || crowd_cpu,
                                           crowd_cpu ? jobs : judgings_at_once(overlap), builds);
  working_ = std::jthread(
      [this] { scheduler_->work_until_closed(std::bind_front(&Service::attempt, this)); });
}

Service::~Service() { scheduler_->close(); }

std::vector<Environment> Service::devices() const {
  std::vector<Environment> all;
  all.reserve(machines_.size());
  for (const auto& machine : machines_) all.push_back(machine->environment());
  return all;
}

void Service::submit(Order order) {
  std::unique_lock lock(mutex_);
  const size_t number = submitted_++;
  orders_.emplace(number, std::move(order));
  lock.unlock();
  scheduler_->add(number);
}

/// A GPU that has failed answers at once, so it would take most of the orders if it kept its share.
Scheduler::Outcome Service::attempt(size_t number, size_t lane, bool second_opinion) {
  using enum Scheduler::Outcome;
  std::unique_lock lock(mutex_);
  const Order& order = orders_.at(number);
  lock.unlock();
  Answer answer;
  Scheduler::Outcome outcome = kInconclusive;
  try {
    const Record& record = answer.emplace<Record>(judge(order, lane));
    outcome = Scheduler::outcome_of(verdict_of(record), second_opinion);
    if (outcome == kDoubtful) return outcome;
  } catch (const MachineError& error) {
    if (second_opinion) {
      events_.notice(fmt::format("a request goes to another GPU: {}", error.what()));
      return kDoubtful;
    }
    answer = std::current_exception();
  } catch (const std::exception&) {
    answer = std::current_exception();
  }
  order.deliver(answer);
  lock.lock();
  orders_.erase(number);
  return outcome;
}

Record Service::judge(const Order& order, size_t lane) {
  RunOptions options = order.options;
  if (options.device != RunOptions().device || !options.python.empty() ||
      !options.variables.empty() || options.sandbox) {
    throw UsageError("--device, --python, --env and --sandbox are set once, as the engine starts");
  }
  Machine& machine = *machines_[lane];
  options.program = options_.program;
  options.device = machine.environment().device;
  options.python = options_.python;
  options.variables = options_.variables;
  ScheduledEvents events(events_, *scheduler_, lane);
  Request request = make_request(options, events);
  request.timed = order.timed;
  machine.modules().forget_outdated();
  return run(request, machine, events);
}

}  // namespace kjudge
