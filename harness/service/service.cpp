#include "service/service.hpp"

#include <fmt/core.h>

#include <algorithm>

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
  const size_t threads =
      std::max(jobs > 0 ? jobs : build_threads(overlap, lanes, /*python=*/true), lanes);
  scheduler_ = std::make_unique<Scheduler>(lanes, threads, overlap || crowd_cpu,
                                           crowd_cpu ? jobs : judgings_at_once(overlap));
  for (size_t i = 0; i < threads; ++i) threads_.emplace_back([=, this] { work(i % lanes); });
}

Service::~Service() {
  const std::lock_guard lock(mutex_);
  closing_ = true;
  changed_.notify_all();
}

std::vector<Environment> Service::devices() const {
  std::vector<Environment> all;
  all.reserve(machines_.size());
  for (const auto& machine : machines_) all.push_back(machine->environment());
  return all;
}

void Service::submit(Order order) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return orders_.size() < threads_.size(); });
  orders_.push_back(std::move(order));
  changed_.notify_all();
}

void Service::work(size_t lane) {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closing_ || !orders_.empty(); });
    if (orders_.empty()) return;
    Order order = std::move(orders_.front());
    orders_.pop_front();
    changed_.notify_all();
    lock.unlock();
    Answer answer;
    try {
      answer = judge(order, lane);
    } catch (const std::exception&) {
      answer = std::current_exception();
    }
    order.deliver(answer);
  }
}

Record Service::judge(Order& order, size_t lane) {
  RunOptions& options = order.options;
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
  return run(request, machine, events);
}

}  // namespace kjudge
