#include "judge/case_runner.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "device/host_info.hpp"
#include "judge/case_procedure.hpp"
#include "judge/case_result.hpp"
#include "support/socket.hpp"

namespace kjudge {
namespace {

/// PyTorch's intermediate tensors and copies of weights, as a multiple of the case's own memory.
constexpr int64_t kPythonMemoryFactor = 8;

/// A case shares the device if its tensors fit so many times into what is free. A reference's
/// float64 pass and both sides' intermediate tensors take up to eight times their memory.
constexpr int64_t kCasesThatShare = 24;

/// Opens the case in the checker, and binds the submission to its tensors in the worker.
OpenedCase open_case(const CaseJob& job, const Endpoints& endpoints, const CaseSetup& setup,
                     CaseOutcome& outcome) {
  // The reference runs before its size is known, so the checker may use what the host can spare.
  const auto host_bytes = static_cast<int64_t>(host_free_bytes());
  endpoints.checker.reserve(endpoints.on_gpu ? host_bytes / 2 : host_bytes);
  auto [checker_end, worker_end] = socket_pair();
  // Most Python entries allocate their own outputs. A function of pointers is handed the judge's.
  const std::optional<ModelSpec>& model = job.problem->model;
  const bool is_handed_outputs = !setup.python_worker || (model && !model->entry_point.empty());
  // A sanitizer needs each tensor in an allocation of its exact size, which shared memory is not.
  const OpenCase request{.problem = *job.problem,
                         .spec = job.spec,
                         .seed = outcome.result.seed,
                         .model_seed = model_seed(job.run_seed),
                         .guarded = !job.is<UnderTool>() && is_handed_outputs,
                         .mirrored = job.is<UnderTool>() || setup.mirrored};
  OpenedCase opened = required(endpoints.checker.ask(request, std::move(checker_end)).opened);
  describe_inputs(opened.layout, outcome.result);
  outcome.result.warnings = opened.warnings;
  outcome.probes = opened.probes;
  outcome.lacked_room = opened.lacked_room;
  if (opened.buffer_bytes > opened.free_bytes / kCasesThatShare) setup.found_large();
  if (endpoints.worker == nullptr) return opened;

  const bool in_host_memory = !endpoints.on_gpu || job.problem->model || request.mirrored;
  const int64_t factor = setup.python_worker ? kPythonMemoryFactor : 2;
  const int64_t reserved = in_host_memory ? std::min(opened.buffer_bytes * factor, host_bytes) : 0;
  endpoints.worker->reserve(reserved);
  const int64_t workspace_bytes =
      required(endpoints.worker
                   ->ask(BindCase{job.spec, opened.layout, opened.handover, opened.spare_bytes},
                         std::move(worker_end))
                   .workspace_bytes);
  if (!endpoints.on_gpu)
    endpoints.worker->reserve(reserved + std::min(workspace_bytes, opened.spare_bytes));
  return opened;
}

/// A kj_solve that takes every tensor for row-major fails in ways that do not point at the strides.
std::string strides_note(const CaseLayout& layout) {
  const auto strided = std::ranges::find(layout.inputs, false, &TensorLayout::is_row_major);
  if (strided == layout.inputs.end()) return "";
  return fmt::format("\nInput {} is not row-major: call->input_strides[{}] is [{}].", strided->name,
                     strided - layout.inputs.begin(), fmt::join(strided->strides, ", "));
}

void judge_case(const CaseJob& job, const Endpoints& endpoints, const CaseSetup& setup,
                CaseOutcome& outcome) {
  const OpenedCase opened = open_case(job, endpoints, setup, outcome);
  if (job.is<MappingOnly>()) return;
  CheckedCalls calls(endpoints, opened, /*may_hold=*/!job.is<UnderTool>());
  const auto note_calls = [&] {
    std::vector<std::string>& warnings = outcome.result.warnings;
    for (const std::string& warning : calls.warnings()) {
      if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
    }
    outcome.lacked_room |= calls.lacked_room();
    outcome.calls = calls.submission_calls();
    outcome.of_old = calls.latest_role() == Role::kOld;
    if (setup.python_worker) outcome.result.allclose = calls.allclose();
  };
  try {
    make_calls(calls, job, opened, outcome.result);
  } catch (const Failure& failure) {
    note_calls();
    // The errors cover only finite values, so they would play down a NaN.
    if (const auto& wrong = failure.report.mismatch;
        wrong && std::isfinite(wrong->got - wrong->expected))
      outcome.result.errors = calls.errors();
    if (setup.python_worker || failure.report.verdict != Verdict::kWrongAnswer) throw;
    FailureReport report = failure.report;
    report.message += strides_note(opened.layout);
    throw Failure(std::move(report));
  }
  note_calls();
  if (job.is<OwnKernelSearch>() && endpoints.worker != nullptr)
    outcome.own_kernel = endpoints.worker->ask(FindOwnKernel()).own_kernel;
  if (setup.mirrored && job.spec.timed) {
    outcome.result.warnings.emplace_back(
        "the processes could not share the device's memory, so the tensors went through the host "
        "and a worker's times are not checked against the judge's clock");
  }
}

void note_failure(const FailureReport& report, CaseOutcome& outcome) {
  CaseResult& result = outcome.result;
  result.verdict = report.verdict;
  result.message = report.message;
  result.mismatch = report.mismatch;
  result.needed_bytes = report.needed_bytes;
  result.timing.reset();
  outcome.cannot_share = report.cannot_share;
  outcome.over_host_limit = report.over_host_limit;
  outcome.unclear = report.unclear || report.verdict == Verdict::kJudgeError;
  // What breaks a rule may have damaged the worker too, or left work running in it.
  outcome.tainted = outcome.unclear || report.broken || report.verdict == Verdict::kRuleViolation;
}

}  // namespace

CaseOutcome run_case(const CaseJob& job, const Endpoints& endpoints, const CaseSetup& setup) {
  CaseOutcome outcome{blank_result(job)};
  try {
    judge_case(job, endpoints, setup, outcome);
    outcome.result.verdict = Verdict::kAccepted;
  } catch (const Failure& failure) {
    note_failure(failure.report, outcome);
  }
  // Closing frees the device's memory for the next case, and for whoever has the GPU next.
  for (Endpoint* endpoint : {outcome.tainted ? nullptr : endpoints.worker, &endpoints.checker}) {
    try {
      if (endpoint != nullptr) endpoint->ask(CloseCase());
    } catch (const Failure& failure) {
      if (!is_failure(outcome.result.verdict) && !outcome.unclear)
        note_failure(failure.report, outcome);
    }
  }
  return outcome;
}

}  // namespace kjudge
