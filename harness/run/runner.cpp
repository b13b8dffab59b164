#include "run/runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ctime>

#include "cli/console.hpp"
#include "judge/timing.hpp"
#include "record/statistics.hpp"
#include "run/replay.hpp"
#include "submission/submission_files.hpp"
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

Plan& opened(Plan& plan) {
  plan.open();
  return plan;
}

}  // namespace

std::string describe_failure(const CaseOutcome& failure) {
  return fmt::format("{}: {}", verdict_name(failure.result.verdict), failure.result.message);
}

Record new_record(const Plan& plan, bool timed) {
  return {.run_id = fmt::format("{:016x}", unpredictable_seed()),
          .kjudge_version = std::string(version()),
          .started_at = utc_now(),
          .seed = plan.seed,
          .timing_method = timed ? timing_method(plan.setup.device) : "none",
          .environment = plan.machine,
          .sandboxed = plan.setup.sandbox.has_value()};
}

Runner::Runner(Plan& plan, bool timed)
    : sanitizer_(find_sanitizer(plan)),
      plan_(opened(plan)),
      selections_(plan.selections()),
      monitor_(timed ? plan.machine.device_uuid : ""),
      builder_(plan.build_order()) {}

Contender Runner::build(const Selection& selection, size_t index) {
  const SubmissionSpec& submission = plan_.submissions[index];
  plan_.show("building " + submission.name);
  Built built = builder_.get(index, selection.config.task->name);
  if (!built.warnings.empty() && !plan_.options.quiet)
    notify(fmt::format("building {}:\n{}", built.record.name, built.warnings));
  if (built.record.author.empty()) {
    built.record.author = plan_.options.author.empty() ? "anonymous" : plan_.options.author;
    built.record.has_prompt = has_prompt(submission.argument);
  }
  return {submission, std::move(built)};
}

void Runner::judge(const Selection& selection, const Contender& contender, bool timed,
                   Result& result) {
  const SubmissionSpec& submission = contender.submission;
  result.task = selection.config.task->name;
  result.submission = contender.built.record;
  result.suite = selection.suite;
  result.config = selection.config.name;
  result.config_sha256 = selection.config.sha256;
  result.edge_checks = std::ranges::count(selection.config.cases, false, &Case::timed) > 0;
  if (const std::optional<std::string>& error = contender.built.error) {
    result.verdict = Verdict::kCompileError;
    result.message = *error;
    for (const Case& spec : selection.config.cases) result.not_run.push_back(spec.id);
    return;
  }
  SubmissionJob hearing{
      .setup = plan_.setup_for(submission, contender.built),
      .module = contender.built.module,
      .jobs = {},
      .fail_fast = plan_.options.fail_fast,
      .find_own_kernel =
          submission.kind == SubmissionSpec::Kind::kPython && !plan_.options.in_pairs,
      .sanitizer = sanitizer_,
      .progress =
          [&](const std::string& activity) {
            plan_.show(fmt::format("{}, {}: {}", result.task, submission.name, activity));
          },
      .after_timing = [&] { read_conditions(); },
      .replay =
          [&](const CaseJob& job, Replay kind) {
            return replay_command(plan_, selection, submission, job, kind);
          }};
  for (const Case& spec : selection.config.cases)
    hearing.jobs.push_back(plan_.job(selection, spec, timed));
  const GpuLock lock = plan_.lock_gpu(timed);
  judge_submission(hearing, plan_.take_worker(submission), result);
}

Supervisor Runner::referee_for_duels(const Contender& older, const Contender& newer) {
  const bool older_hosts = older.submission.needs_python();
  const Contender& host = older_hosts ? older : newer;
  const Contender& guest = older_hosts ? newer : older;
  WorkerSetup setup = plan_.setup_for(host.submission, host.built);
  setup.admit(guest.submission, guest.built);
  Supervisor supervisor(setup, newer.built.module, plan_.take_worker(host.submission));
  supervisor.add_rival(older.built.module);
  return supervisor;
}

Duel Runner::duel(Supervisor& supervisor, CaseJob job, double threshold, double alpha) {
  /// With less, the budget would end every duel.
  constexpr double kLeastThreshold = 0.002;
  // The strict interval then reaches half way to the threshold, so a change of twice the threshold
  // is missed only by a fluke, and no change at all is seen to be the same.
  job.duel_precision =
      std::max(threshold, kLeastThreshold) / 2 * critical_t(HUGE_VAL) / critical_t(HUGE_VAL, alpha);
  const GpuLock lock = plan_.lock_gpu(/*timed=*/true);
  CaseOutcome outcome = supervisor.attempt(job);
  if (!outcome.result.timing) return {.failure = std::move(outcome)};
  read_conditions();
  Timing& both = *outcome.result.timing;
  const auto side = [&](double time_us, std::vector<double> samples) {
    return Timing{.time_us = time_us,
                  .held = both.held,
                  .samples = {.time_us = std::move(samples)},
                  .interleaved = true};
  };
  return {.older = side(both.baseline_us, std::move(both.samples.baseline_us)),
          .newer = side(both.time_us, std::move(both.samples.time_us))};
}

void Runner::read_conditions() { monitor_.read(/*own_processes=*/1 + plan_.spare_workers()); }

}  // namespace kjudge
