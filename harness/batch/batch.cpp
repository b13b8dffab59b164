#include "batch/batch.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>
#include <stdexcept>

#include "batch/batch_devices.hpp"
#include "batch/contest_entries.hpp"
#include "batch/scheduled_events.hpp"
#include "contest/resized_cases.hpp"
#include "process/interrupt.hpp"
#include "run/run.hpp"
#include "run/runner.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

Record refusal(const BatchItem& item, const ItemFiles& files, const Machine& machine) {
  Record record =
      new_record(machine.environment(), machine.sandboxed(), /*seed=*/0, /*timed=*/true);
  record.complete = true;
  Result& result = record.results.emplace_back(
      Result{.task = item.task,
             .submission = {.author = item.author, .source = item.path, .has_prompt = false},
             .verdict = files.verdict,
             .message = files.defect});
  if (files.reference.empty()) return record;
  if (item.is_folder()) {
    result.problem = identify_reference(files.reference);
  } else {
    result.task = files.reference.stem();
  }
  result.config = files.reference;
  result.config_sha256 = fingerprint(files.reference);
  return record;
}

Record run_item(const BatchPlan& plan, const BatchItem& item, const ItemFiles& files,
                Machine& machine, Events& events) {
  Request request = plan.request_for(item, files);
  Record record = run(request, machine, events);
  if (!item.in_contest) return record;
  const auto judge_against = [&](const ProblemPtr& resized) {
    request.problems = {{resized, resized->config}};
    Record further = run(request, machine, events);
    record.duration_s += further.duration_s;
    return std::move(further.results.front());
  };
  judge_resized(*plan.contest.find(item.task), judge_against, record.results.front());
  return record;
}

/// Adds what only the batch knows.
void describe_entry(const BatchPlan& plan, const BatchItem& item, const ItemFiles& files,
                    Result& result) {
  const ProblemPtr problem = item.on_given_problem() ? plan.catalog.find(item.task) : nullptr;
  const std::string sketch = sketch_entry(files, problem.get());
  result.submission.name = item.id;
  if (!sketch.empty()) result.submission.code_sketch = sketch;
  if (item.in_contest) result.problem = {.name = item.task};
  result.submission.submitted_at = plan.submitted_at(item, files, result);
}

Record judge_item(const BatchPlan& plan, const BatchItem& item, Machine& machine, Events& events) {
  const ItemFiles files = find_files(item, plan.batch.problems);
  const std::string stamps = stamps_of(files);
  const BatchMark mark{item.id, plan.fingerprint(item, files)};
  Record record = files.defect.empty() ? run_item(plan, item, files, machine, events)
                                       : refusal(item, files, machine);
  for (Result& result : record.results) describe_entry(plan, item, files, result);
  // A file that changed meanwhile may not have been judged as it was hashed. No fingerprint equals
  // this one, so the next run judges it again.
  record.batch = stamps_of(files) == stamps ? mark : BatchMark{item.id, "changed"};
  // Slurm stops a job by signalling each of its processes, and may come to the compiler first.
  if (files.defect.empty() && verdict_of(record) == Verdict::kCompileError) ::usleep(50'000);
  return record;
}

/// A batch ends with its slowest items' tails, unless those start early. The size of a source is
/// all that is known of its cost beforehand. Items of a like size keep their order.
void put_large_first(std::vector<const BatchItem*>& items) {
  constexpr uintmax_t kLikeBytes = 2048;
  std::map<const BatchItem*, uintmax_t> sizes;
  for (const BatchItem* item : items) {
    std::error_code no_file;
    const uintmax_t bytes = fs::file_size(item->path, no_file);
    sizes[item] = no_file ? 0 : bytes / kLikeBytes;
  }
  std::ranges::stable_sort(items, std::greater(), [&](const BatchItem* one) { return sizes[one]; });
}

}  // namespace

void judge_pending(const BatchPlan& plan, Events& events, const RecordStored& stored) {
  const BatchDevices devices(plan, events);
  plan.set_aside_outdated();
  std::vector<const BatchItem*> items;
  for (const auto& [item, reason] : plan.pending) {
    if (devices.can_judge(*item)) items.push_back(item);
  }
  put_large_first(items);
  const size_t builds = devices.build_threads();
  Scheduler scheduler(devices.count(), devices.threads(), devices.overlap(),
                      judgings_at_once(devices.overlap()), builds);
  events.notice(fmt::format("judging {}, and building up to {} at a time",
                            counted(std::ssize(items), "submission"), builds));

  std::mutex telling;
  size_t left = items.size();
  scheduler.work_through(items.size(), [&](size_t index, size_t lane, bool second_opinion) {
    const BatchItem& item = *items[index];
    Record record;
    try {
      ScheduledEvents own(events, scheduler, lane);
      record = judge_item(plan, item, devices.machine(lane), own);
    } catch (const std::runtime_error& error) {
      check_interrupt();
      events.notice(fmt::format("{} was not judged: {}", item.id, error.what()));
      return Scheduler::Outcome::kFailed;
    }
    const Scheduler::Outcome outcome = Scheduler::outcome_of(verdict_of(record), second_opinion);
    if (outcome == Scheduler::Outcome::kDoubtful) return outcome;

    check_interrupt();  // the same signal may have ended its worker
    plan.store.write(item, record);
    const std::lock_guard lock(telling);
    stored(item, record, --left);
    return outcome;
  });
}

}  // namespace kjudge
