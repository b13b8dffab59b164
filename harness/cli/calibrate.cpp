// kjudge doctor --comparisons: how far `kjudge compare` can be trusted on this machine.
#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/console_events.hpp"
#include "cli/report_options.hpp"
#include "report/describe.hpp"
#include "report/number_text.hpp"
#include "run/self_comparison.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

constexpr double kPower = 0.95;

/// With nothing named, our own channel_shuffle.
Request comparisons_request(const Options& options, Events& events) {
  if (options.submissions.size() > 2)
    throw UsageError("--comparisons takes one --submission or two");
  RunOptions named = options;
  if (options.submissions.empty() && options.cases.tasks.empty() && options.cases.configs.empty())
    named.cases.tasks = {"channel_shuffle"};
  return make_request(named, events, /*in_pairs=*/true);
}

void add_findings(Page& page, RepeatedComparisons& found, bool with_itself) {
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
  ConsoleEvents events;
  const Request request = comparisons_request(options, events);
  catch_interrupts();
  Machine machine(request, events);
  RepeatedComparisons found =
      compare_repeatedly(request, machine, events, options.comparisons, threshold);
  if (found.failure) {
    notify(*found.failure);
    return options.submissions.empty() ? kExitMachine : kExitNotAccepted;
  }

  const Record& record = found.record;
  const SubmissionSpec& older = request.submissions.front();
  const SubmissionSpec& newer = request.submissions.back();
  const bool with_itself = older.argument == newer.argument;
  Page page = new_page();
  page.paragraph(describe_device(record));
  if (record.conditions) page.paragraph(describe_conditions(*record.conditions));
  page.paragraph(
      fmt::format("{} of {} with {} on {} {}, threshold {:g}%",
                  counted(options.comparisons, "comparison"), older.name,
                  with_itself ? "itself" : newer.name, found.task, found.case_id, 100 * threshold),
      0, Ink::kBold);
  add_findings(page, found, with_itself);
  for (const std::string& warning : run_warnings(record)) page.paragraph(warning, 0, Ink::kCaution);
  print(page);
  return kExitOk;
}

}  // namespace kjudge
