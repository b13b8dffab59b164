// kjudge profile: one case in this very process, where a profiler or a debugger can see it.
#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "judge/case_runner.hpp"
#include "run/plan.hpp"
#include "submission/builder.hpp"
#include "support/errors.hpp"

namespace kjudge {
namespace {

/// Without a choice, the contest's case.
Selection one_case(const Plan& plan) {
  const std::vector<Selection> selections = select_cases(
      plan.configs, plan.options.cases, plan.options.cases.configs.empty() ? "contest" : "");
  if (selections.size() != 1 || selections[0].config.cases.size() != 1 ||
      plan.submissions.size() != 1) {
    throw UsageError(
        "profile runs one submission on one case; name a task, and use --case or --shape");
  }
  return selections[0];
}

CaseRunner open_here(const WorkerSetup& setup) {
  if (setup.gpu) ::setenv("CUDA_VISIBLE_DEVICES", setup.gpu->c_str(), 1);
  try {
    return CaseRunner(setup.device == "auto" ? "cuda" : setup.device);
  } catch (const MachineError& error) {
    if (setup.device == "auto") return CaseRunner("cpu");
    throw MachineError(fmt::format("cannot use the {} device: {}", setup.device, error.what()));
  }
}

}  // namespace

int profile_command(const Options& options) {
  Plan plan(options);
  if (std::ranges::any_of(plan.submissions, &SubmissionSpec::needs_python)) {
    throw UsageError(
        "profile takes .cu and .cpp files; profile a Python entry from its own script");
  }
  const Selection selection = one_case(plan);
  CaseRunner examiner = open_here(plan.setup);
  plan.machine = examiner.environment();
  plan.build_added_tasks();
  CaseJob job = plan.job(selection, selection.config.cases.front(), /*timed=*/false);
  job.under_tool = true;

  Builder builder(plan.build_order());
  Built built = builder.get(0, job.task);
  if (const auto failure = built.error ? std::nullopt : examiner.load(built.module, job))
    built.error = failure->message;
  if (built.error) {
    notify(fmt::format("compile_error in {}:\n{}", built.record.name, *built.error));
    return kExitNotAccepted;
  }
  const GpuLock lock = plan.lock_gpu(/*timed=*/false);
  const CaseResult result = examiner.judge(job).result;
  Page page = new_page();
  page.paragraph(fmt::format("{}: {} on {}, {} device, seed {}: {}", job.task, built.record.name,
                             result.id, examiner.environment().device, plan.seed,
                             verdict_name(result.verdict)));
  page.paragraph(result.message, 2);
  for (const KernelResources& kernel : built.record.kernels) {
    page.paragraph(fmt::format("{} registers, {} bytes spilled: {}", kernel.registers,
                               kernel.spill_store_bytes, kernel.name),
                   2);
  }
  print(page);
  return exit_status(result.verdict);
}

}  // namespace kjudge
