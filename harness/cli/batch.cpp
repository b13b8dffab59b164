// kjudge batch: every submission below a folder, each to a record of its own.
#include <fmt/core.h>

#include <algorithm>

#include "batch/batch.hpp"
#include "batch/pull_request.hpp"
#include "cli/commands.hpp"
#include "cli/console_events.hpp"
#include "record/entrants_view.hpp"
#include "report/describe.hpp"
#include "submission/submission_files.hpp"
#include "support/errors.hpp"
#include "support/stopwatch.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

std::string describe_time(double seconds) {
  if (seconds < 90) return fmt::format("{:.0f} s", seconds);
  if (seconds < 90 * 60) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

void print_record(const BatchItem& item, const Record& record) {
  const Verdict verdict = verdict_of(record);
  const Result result = authors_view(record.results.front());  // a CI job's log may be public
  Page page = new_page();
  page.command(fmt::format("{:<15} {:>13}  {}", verdict_cell(verdict, is_weak(result)).text,
                           overall_speedup(result), item.id),
               0);
  // The organiser must look into these.
  if (verdict == Verdict::kJudgeError || is_weak(result))
    page.paragraph(shorten(result.message, 200), 2, Ink::kCaution);
  print(page);
}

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
  // What a pull request brings in vain, such as a misnamed file, must not pass as accepted.
  const bool pull_request =
      !plan.batch.against.empty() || (!plan.batch.since.empty() && !plan.batch.comment.empty());
  int status = pull_request && !plan.left_out.empty() ? kExitNotAccepted : kExitOk;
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
    page.command(
        fmt::format(
            "To rank them: {} leaderboard {}{}", shell_quote(plan.options.program),
            shell_quote(plan.batch.out),
            plan.batch.contest.empty() ? "" : " --contest " + shell_quote(plan.batch.contest)),
        0);
  }
  print(page);
  return status;
}

/// Before the long work.
void check_comment_options(const BatchOptions& batch) {
  if (batch.comment.empty()) return;
  if (!has_extension(batch.comment, ".md"))
    throw UsageError(fmt::format("--comment {}: name a .md file", printable(batch.comment)));
  check_writable(batch.comment);
  if (std::error_code ignored; !batch.against.empty() && !fs::exists(batch.against, ignored))
    throw UsageError(fmt::format("--against {}: it does not exist", printable(batch.against)));
}

}  // namespace

int batch_command(const Options& options) {
  ConsoleEvents events;
  check_comment_options(options.batch);
  BatchPlan plan(options, options.batch, events);
  const Language language = options.batch.language.empty() ? plan.contest.language
                                                           : parse_language(options.batch.language);
  if (options.batch.dry_run) {
    print_pending(plan);
    return kExitOk;
  }

  int64_t judged = 0;
  const Stopwatch clock;
  const auto stored = [&](const BatchItem& item, const Record& record, size_t left) {
    ++plan.verdicts[verdict_of(record)];
    print_record(item, record);
    const double each_s = clock.seconds() / static_cast<double>(++judged);
    if (left == 0) return;
    show_status(fmt::format("{} of {} judged; about {} left", judged, plan.pending.size(),
                            describe_time(each_s * static_cast<double>(left))));
  };
  catch_interrupts();
  try {
    if (!plan.pending.empty()) judge_pending(plan, events, stored);
  } catch (...) {
    if (judged > 0) print_tally(plan, judged);
    throw;
  }
  if (!options.batch.comment.empty())
    write_file_atomically(options.batch.comment, comment_on(plan, language));
  return print_tally(plan, judged);
}

}  // namespace kjudge
