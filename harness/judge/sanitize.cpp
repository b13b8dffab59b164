#include "judge/sanitize.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <span>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

constexpr std::string_view kPrefix = "=========";

CaseJob slowed(CaseJob job) {
  constexpr double kSlowdown = 10;  // instrumented kernels run tens of times slower
  job.mode = UnderTool();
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

std::vector<std::string> sanitizer_command(const fs::path& sanitizer, std::string_view tool) {
  // Before CUDA 12.3, the option that leaves kernels out had another name.
  Child help({{sanitizer, "--help"}, inherit({"PATH", "LD_LIBRARY_PATH"}), {}});
  help.wait({});
  const bool recent = help.take_output().head.find("--kernel-name-exclude") != std::string::npos;
  return {sanitizer, "--tool", std::string(tool), "--error-exitcode", "1", "--print-limit", "4",
          "--report-api-errors", "no",
          // The judge's own kernels, in the namespace kjudge::gpu.
          recent ? "--kernel-name-exclude" : "--kernel-regex-exclude", "kns=6kjudge3gpu"};
}

std::optional<Finding> sanitize(Supervisor& supervisor, std::string_view tool,
                                std::span<const CaseJob> jobs,
                                const std::function<void(const CaseJob&)>& starting) {
  size_t index = 0;
  std::optional<Finding> failure;
  for (; index < jobs.size(); ++index) {
    const CaseJob job = slowed(jobs[index]);
    starting(job);
    const CaseOutcome outcome = supervisor.attempt(job);
    if (supervisor.load_failure())
      throw MachineError("under compute-sanitizer, " + outcome.result.message);
    if (outcome.tainted) {
      failure = {index, outcome.result.verdict,
                 fmt::format("under {}, {}", tool, outcome.result.message)};
    }
    if (failure || !first_report(supervisor.printed().head).empty()) break;
  }

  // Only the sanitizer's own exit says that it watched to the end and found nothing.
  if (supervisor.finish() && index == jobs.size()) return std::nullopt;
  index = std::min(index, jobs.size() - 1);
  const std::string report = first_report(supervisor.printed().head);
  if (!report.empty()) {
    return Finding{index, Verdict::kRuntimeError, fmt::format("{} found:\n{}", tool, report)};
  }
  return failure.value_or(
      Finding{index, Verdict::kJudgeError,
              fmt::format("{} failed without a report: {}", tool, supervisor.printed().tail)});
}

}  // namespace kjudge
