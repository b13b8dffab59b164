// kjudge run, and kjudge check, which is the same without timing.
#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/plan.hpp"
#include "cli/record_file.hpp"
#include "judge/hearing.hpp"
#include "judge/timing.hpp"
#include "report/scoreboard.hpp"
#include "submission/builder.hpp"
#include "support/errors.hpp"
#include "support/home.hpp"

namespace kjudge {
namespace {

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", ::gmtime_r(&now, &parts));
  return text.data();
}

std::optional<fs::path> find_sanitizer(Plan& plan) {
  if (!plan.options.sanitize) return std::nullopt;
  if (plan.setup.device == "cpu")
    throw UsageError("--sanitize runs compute-sanitizer, which needs the cuda device");
  plan.setup.device = "cuda";
  if (auto path = find_cuda_tool("compute-sanitizer")) return path;
  throw MachineError("--sanitize needs compute-sanitizer, from the CUDA toolkit; put it on PATH");
}

class Run {
 public:
  Run(const Options& options, bool timed) : plan_(options), timed_(timed) {
    record_.started_at = utc_now();
    check_record_path(plan_);
    sanitizer_ = find_sanitizer(plan_);
    plan_.open();
    selections_ = plan_.selections();
    record_.run_id = fmt::format("{:016x}", unpredictable_seed());
    record_.kjudge_version = version();
    record_.seed = plan_.seed;
    record_.timing_method = timed ? timing_method(plan_.setup.device) : "none";
    record_.environment = plan_.machine;
    builder_.emplace(plan_.build_order());
  }

  int execute() {
    show([&](Page& page) { add_heading(page, record_); });
    try {
      for (const Selection& selection : selections_) judge_task(selection);
      record_.complete = true;
    } catch (...) {
      finish();
      throw;
    }
    finish();
    int status = kExitOk;
    for (const Result& result : record_.results) {
      status = std::max(status, exit_status(result.verdict));
    }
    return status;
  }

 private:
  static void show(const std::function<void(Page&)>& fill) {
    Page page = new_page();
    fill(page);
    print(page);
  }

  void judge_task(const Selection& selection) {
    const size_t count = plan_.submissions.size();
    for (size_t index = 0; index < count; ++index) {
      show_progress("building " + plan_.submissions[index].name);
      const Built built = builder_->get(index, selection.config.task->name);
      if (!built.warnings.empty())
        notify(fmt::format("building {}:\n{}", built.record.name, built.warnings));
      Result& result = record_.results.emplace_back(blank_result(selection, built.record));
      const auto show_result = [&](Page& page) {
        add_result(page, result, /*every_case=*/!timed_);
      };
      try {
        judge_submission(selection, plan_.submissions[index], built, result);
      } catch (...) {
        show(show_result);
        throw;
      }
      show(show_result);
    }
    if (count > 1)
      show([&](Page& page) {
        add_ranking(page, std::span(record_.results).last(count), plan_.machine.device == "cuda");
      });
  }

  Result blank_result(const Selection& selection, const SubmissionRecord& submission) const {
    Result result;
    result.task = selection.config.task->name;
    result.submission = submission;
    if (submission.author.empty()) {
      result.submission.author = plan_.options.author.empty() ? "anonymous" : plan_.options.author;
    }
    result.suite = selection.suite;
    result.config = selection.config.name;
    result.config_sha256 = selection.config.sha256;
    result.edge_checks = std::ranges::count(selection.config.cases, false, &Case::timed) > 0;
    return result;
  }

  void judge_submission(const Selection& selection, const Submission& submission,
                        const Built& built, Result& result) {
    if (built.error) {
      result.verdict = Verdict::kCompileError;
      result.message = *built.error;
      for (const Case& spec : selection.config.cases) result.not_run.push_back(spec.id);
      return;
    }
    Hearing hearing{
        .setup = plan_.setup_for(submission),
        .module = built.module,
        .jobs = {},
        .fail_fast = plan_.options.fail_fast,
        .find_own_kernel = submission.kind == Submission::Kind::kPython,
        .sanitizer = sanitizer_,
        .progress =
            [&](const std::string& activity) {
              show_progress(fmt::format("{}, {}: {}", result.task, submission.name, activity));
            },
        .replay = [&](const CaseJob& job,
                      Replay kind) { return plan_.replay(selection, submission, job, kind); }};
    for (const Case& spec : selection.config.cases)
      hearing.jobs.push_back(plan_.job(selection, spec, timed_));
    hear(hearing, plan_.take_worker(submission), result);
  }

  void finish() {
    record_.duration_s = std::round(clock_.seconds() * 1000) / 1000;
    show([&](Page& page) { add_summary(page, record_); });
    save_record(record_, plan_.options.json);
  }

  Stopwatch clock_;
  Plan plan_;
  bool timed_;
  Record record_;
  std::optional<fs::path> sanitizer_;
  std::vector<Selection> selections_;
  std::optional<Builder> builder_;
};

}  // namespace

int run_command(const Options& options) { return Run(options, /*timed=*/true).execute(); }
int check_command(const Options& options) { return Run(options, /*timed=*/false).execute(); }

}  // namespace kjudge
