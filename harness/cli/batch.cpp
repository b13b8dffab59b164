// kjudge batch: every submission below a folder, each to a record of its own.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "batch/batch_devices.hpp"
#include "batch/scheduler.hpp"
#include "batch/scratch.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "process/interrupt.hpp"
#include "report/describe.hpp"
#include "run/runner.hpp"
#include "submission/submission_files.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// Building ahead costs a second start of PyTorch, which is wasted on an entry with no extension.
bool builds_extension(const ItemFiles& files) {
  return std::ranges::any_of(files.all, [](const fs::path& file) {
    return file.extension() == ".py" && mentions(file, "cpp_extension");
  });
}

std::string describe_time(double seconds) {
  if (seconds < 90) return fmt::format("{:.0f} s", seconds);
  if (seconds < 90 * 60) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

class Batch {
 public:
  explicit Batch(BatchPlan& plan) : plan_(plan) {}

  void judge_pending() {
    const BatchScratch scratch;
    const BatchDevices devices(plan_);
    plan_.set_aside_outdated();
    const size_t threads = devices.build_threads();
    Scheduler lanes(devices.count(), threads, devices.overlap());
    notify(fmt::format("judging {}, and building up to {} at a time",
                       counted(std::ssize(plan_.pending), "submission"), threads));
    clock_ = {};
    lanes.work_through(plan_.pending.size(), [&](size_t index, size_t lane, bool second_opinion) {
      const BatchItem& item = *plan_.pending[index].item;
      Record record;
      try {
        record = judge(item, devices.host(lane), lanes, lane);
      } catch (const std::runtime_error& error) {
        check_interrupt();
        notify(fmt::format("{} was not judged: {}", item.id, error.what()));
        return Scheduler::Outcome::kFailed;
      }
      const Verdict verdict = verdict_of(record);
      if (verdict == Verdict::kJudgeError && second_opinion) return Scheduler::Outcome::kDoubtful;
      keep(item, record);
      return verdict == Verdict::kJudgeError || verdict == Verdict::kCompileError
                 ? Scheduler::Outcome::kInconclusive
                 : Scheduler::Outcome::kJudged;
    });
  }

  int64_t judged() const { return judged_; }

 private:
  Record judge(const BatchItem& item, const Plan& host, Scheduler& lanes, size_t lane) const {
    const ItemFiles files = find_files(item, plan_.options.batch.problems);
    const BatchMark mark{item.id, plan_.fingerprint(item, files)};
    Record record = files.defect.empty() ? judge_files(item, files, host, lanes, lane)
                                         : refusal(item, files, host);
    for (Result& result : record.results) result.submission.name = item.id;
    record.batch = mark;
    record.complete = true;
    return record;
  }

  static Record refusal(const BatchItem& item, const ItemFiles& files, const Plan& host) {
    Record record = new_record(host, /*timed=*/true);
    Result& result = record.results.emplace_back(
        Result{.task = item.task,
               .submission = {.author = item.author, .source = item.path, .has_prompt = false},
               .verdict = files.verdict,
               .message = files.defect});
    if (files.reference.empty()) return record;
    if (item.layout == BatchItem::Layout::kKernelBench) result.task = files.reference.stem();
    result.config = files.reference;
    result.config_sha256 = fingerprint(files.reference);
    return record;
  }

  Record judge_files(const BatchItem& item, const ItemFiles& files, const Plan& host,
                     Scheduler& lanes, size_t lane) const {
    Plan plan(plan_.options_for(item, files));
    plan.open_like(host);
    plan.submissions.front().files = files.all;
    plan.submissions.front().build_ahead = builds_extension(files);
    std::optional<Runner> judging;
    std::optional<Contender> contender;
    double seconds = 0;
    const auto clocked = [&](auto step) {
      return [&seconds, step] {
        check_interrupt();
        const Stopwatch clock;
        step();
        seconds += clock.seconds();
      };
    };
    lanes.build(clocked([&] {
      judging.emplace(plan, /*timed=*/true);
      contender.emplace(judging->build(judging->selections().front(), 0));
    }));
    Record record = new_record(plan, /*timed=*/true);
    const auto hear_all = clocked([&] {
      for (const Selection& selection : judging->selections())
        judging->judge(selection, *contender, /*timed=*/true, record.results.emplace_back());
    });
    if (contender->built.error) {
      // Slurm stops a job by signalling each of its processes, and may come to the compiler first.
      ::usleep(50'000);
      hear_all();
    } else {
      lanes.judge(lane, hear_all);
    }
    record.conditions = judging->conditions();
    record.duration_s = std::round(seconds * 1000) / 1000;
    return record;
  }

  void keep(const BatchItem& item, const Record& record) {
    check_interrupt();  // the same signal may have ended its worker
    plan_.store.write(item, record);
    const std::lock_guard lock(tally_mutex_);
    const Verdict verdict = verdict_of(record);
    ++plan_.verdicts[verdict];
    Page page = new_page();
    page.command(fmt::format("{:<14} {:>14}  {}", verdict_name(verdict),
                             overall_speedup(record.results.front()), item.id),
                 0);
    // The organiser must look into these.
    if (verdict == Verdict::kJudgeError)
      page.paragraph(shorten(record.results.front().message, 200), 2, Ink::kCaution);
    print(page);
    const int64_t left = std::ssize(plan_.pending) - ++judged_;
    if (left == 0) return;
    const double each_s = clock_.seconds() / static_cast<double>(judged_);
    show_status(fmt::format("{} of {} judged; about {} left", judged_, plan_.pending.size(),
                            describe_time(each_s * static_cast<double>(left))));
  }

  BatchPlan& plan_;
  Stopwatch clock_;
  std::mutex tally_mutex_;
  int64_t judged_ = 0;
};

void print_pending(const BatchPlan& plan) {
  Page page = new_page();
  for (const auto& [item, reason] : plan.pending) {
    page.command(fmt::format("{:<11} {} ({}, by {})", reason, item->id, item->task, item->author),
                 0);
  }
  print(page);
}

/// Returns the exit status.
int print_tally(const BatchPlan& plan, int64_t judged) {
  int status = kExitOk;
  int64_t records = 0;
  std::vector<std::string> parts;
  for (const auto& [verdict, count] : plan.verdicts) {
    status = std::max(status, exit_status(verdict));
    records += count;
    parts.push_back(fmt::format("{} {}", count, verdict_name(verdict)));
  }
  Page page = new_page();
  page.paragraph(fmt::format("{}, {} of them new{}{}", counted(records, "record"), judged,
                             parts.empty() ? "" : ": ", join(parts, ", ")),
                 0, Ink::kBold);
  if (const int64_t left = std::ssize(plan.pending) - judged; left > 0) {
    page.paragraph(fmt::format("{} still to be judged; run the same command again.", left), 0,
                   Ink::kCaution);
    status = kExitMachine;
  } else if (records > 0) {
    page.command(fmt::format("To rank them: {} leaderboard {}", shell_quote(plan.options.program),
                             shell_quote(plan.options.batch.out)),
                 0);
  }
  print(page);
  return status;
}

}  // namespace

int batch_command(const Options& options) {
  BatchPlan plan(options);
  if (options.batch.dry_run) {
    print_pending(plan);
    return kExitOk;
  }
  Batch batch(plan);
  try {
    if (!plan.pending.empty()) batch.judge_pending();
  } catch (...) {
    if (batch.judged() > 0) print_tally(plan, batch.judged());
    throw;
  }
  return print_tally(plan, batch.judged());
}

}  // namespace kjudge
