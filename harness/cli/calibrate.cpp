// kjudge doctor --comparisons: how far `kjudge compare` can be trusted on this machine.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/report_options.hpp"
#include "report/compare/changes.hpp"
#include "report/describe.hpp"
#include "run/runner.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// Where the code and the tensors land differs between workers, and is part of the noise.
constexpr int64_t kComparisonsPerWorker = 50;
constexpr double kPower = 0.95;

Options with_defaults(Options options) {
  CaseOptions& cases = options.cases;
  if (options.submissions.size() > 2)
    throw UsageError("--comparisons takes one --submission or two");
  if (options.submissions.empty() && cases.tasks.empty() && cases.configs.empty())
    cases.tasks = {"channel_shuffle"};
  if (options.submissions.empty()) options.submissions = {"optimized"};
  if (options.submissions.size() == 1) options.submissions.push_back(options.submissions.front());
  options.in_pairs = true;
  return options;
}

/// The first timed case of those chosen.
CaseJob choose_job(const Plan& plan, const Selection& selection) {
  for (const Case& spec : selection.config.cases) {
    if (plan.can_time(spec)) return plan.job(selection, spec, /*timed=*/true);
  }
  throw UsageError("no timed case was chosen");
}

struct Findings {
  std::map<Outcome, int64_t> outcomes;
  int64_t misses = 0;  ///< intervals that leave out a ratio of 1
  std::vector<double> times_us;
  std::vector<double> ratios;
  std::vector<double> detectable;  ///< the least slowdown that each would have called slower

  void add(const Duel& duel, double threshold) {
    const TimeRatio shift = interleaved_ratio(duel.older, duel.newer);
    const auto [low, high] = shift.interval(kAlpha);
    ++outcomes[decide(shift, threshold, kAlpha)];
    misses += low > 0 || high < 0 ? 1 : 0;
    times_us.push_back(duel.older.time_us);
    ratios.push_back(std::exp(shift.measured.value));
    detectable.push_back(std::expm1(std::max(-low, std::log1p(threshold) - shift.measured.value)));
  }
};

void add_findings(Page& page, Findings& found, bool with_itself) {
  const auto count = static_cast<double>(found.ratios.size());
  const auto share = [&](int64_t some) {
    return fmt::format("{} ({:.1f}%)", some, 100 * static_cast<double>(some) / count);
  };
  std::vector<Row> rows{
      {"time", figure(quantile(found.times_us, 0.5)) + " µs"},
      {"ratio",
       fmt::format("{:.4f} at the median, from {:.4f} to {:.4f}", quantile(found.ratios, 0.5),
                   quantile(found.ratios, 0), quantile(found.ratios, 1))}};
  for (const Outcome outcome :
       {Outcome::kSame, Outcome::kInconclusive, Outcome::kFaster, Outcome::kSlower})
    rows.push_back({std::string(outcome_name(outcome)), share(found.outcomes[outcome])});
  if (with_itself) {
    rows.push_back({"false alarms",
                    share(found.outcomes[Outcome::kFaster] + found.outcomes[Outcome::kSlower])});
    rows.push_back({"intervals that miss 1", share(found.misses) + ", where 5% is expected"});
    rows.push_back(
        {"smallest detectable change",
         fmt::format("{:.2f}%, caught {:.0f}% of the time",
                     100 * std::max(quantile(found.detectable, kPower), 0.0), 100 * kPower)});
  }
  page.table(rows, 2);
}

}  // namespace

int calibrate_command(const Options& options) {
  const double threshold = parse_percent("--threshold", options.threshold);
  Plan plan(with_defaults(options));
  Runner judging(plan, /*timed=*/true);
  if (judging.selections().size() != 1) throw UsageError("--comparisons takes one task; name it");
  const Selection& selection = judging.selections().front();
  CaseJob job = choose_job(plan, selection);
  std::array sides{judging.build(selection, 0), judging.build(selection, 1)};
  for (const Contender& side : sides) {
    if (!side.built.error) continue;
    notify(fmt::format("compile_error in {}:\n{}", side.submission.name, *side.built.error));
    return kExitNotAccepted;
  }
  // Two kernels are never at one address, so one kernel is loaded twice.
  const ScratchFolder scratch;
  if (sides[1].submission.kind == SubmissionSpec::Kind::kOurs) {
    const fs::path copy = scratch.path() / "copy.so";
    fs::copy_file(std::exchange(sides[1].built.module, copy), copy);
  }

  Supervisor supervisor = judging.referee_for_duels(sides[0], sides[1]);
  Findings found;
  for (int64_t done = 0; done < options.comparisons; ++done) {
    show_progress(fmt::format("comparison {} of {}", done + 1, options.comparisons));
    if (done > 0 && done % kComparisonsPerWorker == 0) supervisor.start_afresh();
    job.run_seed = mix(plan.seed, static_cast<uint64_t>(done));
    const Duel duel = judging.duel(supervisor, job, threshold, kAlpha);
    if (duel.failure) {
      notify(
          fmt::format("comparison {} failed with {}", done + 1, describe_failure(*duel.failure)));
      return options.submissions.empty() ? kExitMachine : kExitNotAccepted;
    }
    found.add(duel, threshold);
  }

  Record record = new_record(plan, /*timed=*/true);
  record.complete = true;
  record.conditions = judging.conditions();
  const bool with_itself = sides[0].submission.argument == sides[1].submission.argument;
  Page page = new_page();
  page.paragraph(describe_device(record));
  if (record.conditions) page.paragraph(describe_conditions(*record.conditions));
  page.paragraph(fmt::format("{} of {} with {} on {} {}, threshold {:g}%",
                             counted(options.comparisons, "comparison"), sides[0].submission.name,
                             with_itself ? "itself" : sides[1].submission.name, job.task,
                             job.spec.id, 100 * threshold),
                 0, Ink::kBold);
  add_findings(page, found, with_itself);
  for (const std::string& warning : run_warnings(record)) page.paragraph(warning, 0, Ink::kCaution);
  print(page);
  return kExitOk;
}

}  // namespace kjudge
