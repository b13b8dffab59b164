#include "judge/sanitize.hpp"

#include <fmt/core.h>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

constexpr std::string_view kPrefix = "=========";

CaseJob slowed(CaseJob job) {
  constexpr double kSlowdown = 10;  // instrumented kernels run tens of times slower
  job.under_tool = true;
  job.timed = false;
  job.timeout_s *= kSlowdown;
  return job;
}

}  // namespace

std::string first_report(std::string_view printed) {
  constexpr size_t kMostLines = 8;
  std::vector<std::string> report;
  for (const std::string& line : split(printed, '\n')) {
    if (!line.starts_with(kPrefix)) continue;
    const std::string_view text = trim(std::string_view(line).substr(kPrefix.size()));
    const bool frame = text.empty() || text == "COMPUTE-SANITIZER" ||
                       text.find(" SUMMARY: ") != std::string_view::npos ||
                       text.starts_with("Saved host backtrace");
    if ((frame && !report.empty()) || report.size() == kMostLines) break;
    if (!frame) report.emplace_back(text);
  }
  return join(report, "\n");
}

std::optional<Finding> sanitize(const fs::path& sanitizer, std::string_view tool, WorkerSetup setup,
                                const fs::path& module, std::span<const CaseJob> jobs,
                                const std::function<void(const CaseJob&)>& starting) {
  setup.tool = {sanitizer, "--tool", std::string(tool), "--error-exitcode", "1", "--print-limit",
                "4", "--report-api-errors", "no",
                // The judge's own kernels, in the namespaces kjudge::gpu and kjudge::reference.
                "--kernel-name-exclude", "kns=6kjudge3gpu", "--kernel-name-exclude",
                "kns=6kjudge9reference"};
  WorkerProcess worker(setup);
  if (const auto failure = worker.load(module, slowed(jobs.front()))) {
    throw MachineError("under compute-sanitizer, " + failure->message);
  }
  size_t index = 0;
  std::string printed;
  std::optional<Finding> failure;
  for (; index < jobs.size(); ++index) {
    const CaseJob job = slowed(jobs[index]);
    starting(job);
    const CaseOutcome outcome = worker.judge(job);
    printed = worker.output().head;
    if (outcome.tainted) {
      failure = {index, outcome.result.verdict,
                 fmt::format("under {}, {}", tool, outcome.result.message)};
    }
    if (failure || !first_report(printed).empty()) break;
  }
  // Only the sanitizer's own exit says that it watched to the end and found nothing.
  const bool clean = (!failure || failure->verdict != Verdict::kTimeLimit) && worker.finish();
  if (clean && index == jobs.size()) return std::nullopt;
  index = std::min(index, jobs.size() - 1);
  const std::string report = first_report(printed + worker.output().head);
  if (!report.empty()) {
    return Finding{index, Verdict::kRuntimeError, fmt::format("{} found:\n{}", tool, report)};
  }
  return failure.value_or(
      Finding{index, Verdict::kJudgeError,
              fmt::format("{} failed without a report: {}", tool, worker.output().tail)});
}

}  // namespace kjudge
