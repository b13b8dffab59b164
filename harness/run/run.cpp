#include "run/run.hpp"

#include <cmath>
#include <functional>
#include <span>

#include "process/interrupt.hpp"
#include "run/runner.hpp"
#include "support/timeline.hpp"

namespace kjudge {
namespace {

void judge_problem(Runner& runner, const Selection& selection, Record& record) {
  const Request& request = runner.request();
  for (size_t index = 0; index < request.submissions.size(); ++index) {
    const Contender contender = runner.build(selection, index);
    Result& result = record.results.emplace_back();
    try {
      runner.judge(selection, contender, request.timed, result);
    } catch (...) {
      runner.events().judged(result);
      throw;
    }
    runner.events().judged(result);
  }
  runner.events().problem_judged(std::span(record.results).last(request.submissions.size()));
}

}  // namespace

Record run(const Request& request, Machine& machine, Events& events) {
  const TimelineStep whole("request",
                           request.submissions.empty() ? "" : request.submissions.front().name);
  std::optional<Runner> runner;
  Record record;
  bool needs_device = true;
  // The duration leaves out the waits for a turn.
  const auto clocked = [&](const std::function<void()>& step) {
    return [&record, step] {
      check_interrupt();
      const Stopwatch clock;
      step();
      record.duration_s = std::round((record.duration_s + clock.seconds()) * 1000) / 1000;
    };
  };
  const auto build = clocked([&] {
    const TimelineStep step("parent", "build");
    record = runner.emplace(request, machine, events).new_record();
    events.started(record);
    needs_device = request.submissions.size() > 1 ||
                   !runner->build(runner->selections().front(), 0).built.error;
  });
  const auto judge = clocked([&] {
    for (const Selection& selection : runner->selections())
      judge_problem(*runner, selection, record);
    runner->release_checker();
  });

  try {
    events.while_building(build);
    if (needs_device) {
      events.while_judging(judge);
    } else {
      judge();
    }
  } catch (...) {
    if (!runner) throw;
    record.conditions = runner->conditions();
    events.cut_short(record);
    throw;
  }
  if (runner) record.conditions = runner->conditions();
  record.complete = true;
  return record;
}

}  // namespace kjudge
