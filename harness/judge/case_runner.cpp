#include "judge/case_runner.hpp"

#include <fmt/core.h>

#include "checker/model_checker.hpp"
#include "checker/task_checker.hpp"
#include "device/host_info.hpp"
#include "judge/case_result.hpp"
#include "judge/procedure.hpp"
#include "protocol/failure.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "worker/python_model.hpp"

namespace kjudge {
namespace {

/// PyTorch's intermediate tensors and float64 copies, as a multiple of the judge's own memory.
constexpr size_t kPythonMemoryFactor = 8;

std::string in_bytes(size_t bytes) { return format_bytes(static_cast<double>(bytes)); }

HostRequest construction(const CaseJob& job) {
  HostRequest request{.action = "construct", .timed = job.spec.timed};
  if (job.reference) return request;
  const Task& task = find_task(job.task);
  for (size_t i = 0; i < task.parameters.size(); ++i) {
    const Parameter& parameter = task.parameters[i];
    request.params[parameter.name] = job.spec.params[i];
    if (parameter.whole) request.whole_params.push_back(parameter.name);
    if (job.spec.params[i] != parameter.default_value)
      request.changed_params.push_back(parameter.name);
  }
  return request;
}

}  // namespace

CaseRunner::CaseRunner(const std::string& device, const kjudge_host* host)
    : device_(open_device(device)),
      // The rest is for the allocator's rounding, kernel code, and what a submission allocates.
      usable_bytes_(device_->free_bytes() / 100 * 95) {
  if (host != nullptr) python_.emplace(*host);
}

const PythonHost& CaseRunner::python() const {
  if (!python_) throw MachineError("this worker has no Python");
  return *python_;
}

Environment CaseRunner::environment() const {
  Environment environment = device_->environment();
  const Environment host = host_environment();
  environment.host_cpu = host.host_cpu;
  environment.system = host.system;
  if (python_)
    environment.pytorch = python_->ask({.action = "versions"}, Party::kReference).versions;
  return environment;
}

/// The adapter does this once, however often it is asked.
void CaseRunner::open_reference(const CaseJob& job) const {
  if (!job.reference) return;
  python().ask({.action = "open_reference",
                .path = job.reference->path,
                .mode = job.reference->mode,
                .seed = job.run_seed},
               Party::kReference);
}

std::optional<CaseResult> CaseRunner::load(const std::string& submission, const CaseJob& job) {
  try {
    open_reference(job);
    if (python_ && !submission.ends_with(".so")) {
      python_->ask({.action = "load",
                    .path = submission,
                    .task = job.task,
                    .slot = std::ssize(loaded_),
                    .has_rival = job.duel_precision.has_value()},
                   Party::kEntry);
      loaded_.emplace_back();
    } else {
      loaded_.emplace_back(submission);
    }
    return std::nullopt;
  } catch (const Failure& failure) {
    return CaseResult{.verdict = failure.verdict, .message = failure.what()};
  } catch (const MachineError& error) {
    std::string_view reason = error.what();
    if (reason.starts_with(submission + ": ")) reason.remove_prefix(submission.size() + 2);
    return CaseResult{.verdict = Verdict::kCompileError,
                      .message = fmt::format("it compiled, but cannot be loaded: {}", reason)};
  }
}

std::unique_ptr<Problem> CaseRunner::open_problem(const CaseJob& job, CaseResult& result) const {
  if (python_) python_->ask({.action = "begin_case"}, Party::kReference);
  if (!job.reference) return std::make_unique<TaskProblem>(*device_, job);
  open_reference(job);
  auto problem = std::make_unique<ModelProblem>(python(), *device_, job.spec.id, result.seed);
  describe_inputs(problem->signature(), result);
  return problem;
}

std::unique_ptr<Callable> CaseRunner::bind_submission(size_t slot, const CaseJob& job,
                                                      Problem& problem) const {
  if (loaded_.empty()) return problem.baseline();
  if (const std::optional<Module>& module = loaded_.at(slot))
    return module->bind(problem.signature(), job.spec.params, device_->stream());
  HostRequest request = construction(job);
  request.slot = static_cast<int64_t>(slot);
  python().ask(request, Party::kEntry);
  return std::make_unique<PythonModel>(python(), *device_, problem.signature(), Party::kEntry,
                                       request.slot);
}

void CaseRunner::require_room(const Signature& signature, const BufferSizes& sizes,
                              CaseResult& result) const {
  const size_t needed = CaseBuffers::bytes_needed(signature, sizes);
  if (needed <= usable_bytes_) return;
  result.needed_bytes = static_cast<int64_t>(needed);
  throw Failure(Verdict::kSkipped,
                fmt::format("the case needs {} ({} bytes), and the device has {} to spare",
                            in_bytes(needed), needed, in_bytes(usable_bytes_)));
}

void CaseRunner::examine(const CaseJob& job, const std::function<void(size_t)>& reserve,
                         CaseOutcome& outcome) {
  CaseResult& result = outcome.result;
  // A PyTorch reference runs before its size is known, and is not the submission's to pay for.
  if (reserve && job.reference) reserve(host_free_bytes() / 2);
  const std::unique_ptr<Problem> problem = open_problem(job, result);
  const Signature& signature = problem->signature();
  BufferSizes sizes{.guarded = !job.under_tool && !python_};
  require_room(signature, sizes,
               result);  // before any module is asked about sizes that overflow it
  const std::unique_ptr<Callable> baseline = problem->baseline();
  sizes.judge_workspace = std::max(baseline->workspace_bytes(), problem->workspace_bytes());
  require_room(signature, sizes, result);

  const std::unique_ptr<Callable> submission = bind_submission(0, job, *problem);
  const std::unique_ptr<Callable> rival =
      job.duel_precision ? bind_submission(1, job, *problem) : nullptr;
  const size_t room = usable_bytes_ - CaseBuffers::bytes_needed(signature, sizes);
  sizes.submission_workspace =
      std::max(submission->workspace_bytes(), rival ? rival->workspace_bytes() : 0);
  if (loaded_.empty()) require_room(signature, sizes, result);
  if (sizes.submission_workspace > room) {
    throw Failure(Verdict::kMemoryLimit,
                  fmt::format("it asks for a workspace of {}, and the device has {} to spare",
                              in_bytes(sizes.submission_workspace), in_bytes(room)));
  }
  if (reserve && (job.reference || !device_->asynchronous())) {
    reserve(
        std::min(CaseBuffers::bytes_needed(signature, sizes) * (python_ ? kPythonMemoryFactor : 1),
                 usable_bytes_));
  }

  CaseBuffers stage(*device_, signature, sizes);
  problem->calibrate(stage, result);
  CheckedCalls trial(*device_, *problem, stage, {*submission, *baseline, rival.get()}, result.seed,
                     !job.under_tool);
  const auto note_calls = [&] {
    outcome.calls = trial.submission_calls();
    outcome.of_rival = trial.latest_role() == Role::kRival;
    if (python_) result.allclose = trial.allclose();
  };
  try {
    run_trial(trial, job, signature, result);
  } catch (...) {
    note_calls();
    throw;
  }
  note_calls();
  if (job.find_own_kernel)
    outcome.own_kernel = python().ask({.action = "find_own_kernel"}, Party::kEntry).own_kernel;
}

bool CaseRunner::device_answers() const {
  try {
    device_->wait_idle();
    return true;
  } catch (const DeviceFault&) {
    return false;
  }
}

CaseOutcome CaseRunner::judge(const CaseJob& job, const std::function<void(size_t)>& reserve) {
  CaseOutcome outcome{blank_result(job)};
  CaseResult& result = outcome.result;
  const auto end = [&](Verdict verdict, const std::string& message, bool unclear) {
    result.verdict = verdict;
    result.message = message;
    result.timing.reset();
    outcome.unclear = unclear;
    // What breaks a rule may have damaged the worker too, or left work running in it.
    outcome.tainted = unclear || verdict == Verdict::kRuleViolation || !device_answers();
  };
  try {
    examine(job, reserve, outcome);
    result.verdict = Verdict::kAccepted;
  } catch (const Failure& failure) {
    end(failure.verdict, failure.what(), failure.verdict == Verdict::kJudgeError);
    if (failure.verdict == Verdict::kWrongAnswer) result.mismatch = failure.mismatch;
    // An entry shares its process with the reference, so it must not be able to cause a skip.
    if (failure.verdict == Verdict::kSkipped && job.reference && outcome.calls > 0) {
      end(Verdict::kJudgeError, failure.what(), true);
    }
  } catch (const LaunchError& error) {
    end(Verdict::kRuntimeError,
        fmt::format("a launch or another CUDA call failed: {}", error.what()), false);
  } catch (const DeviceFault& error) {
    end(Verdict::kRuntimeError, fmt::format("the GPU reported: {}", error.what()), true);
  } catch (const OutOfMemory& error) {
    end(loaded_.empty() ? Verdict::kSkipped : Verdict::kMemoryLimit,
        fmt::format("the device has no memory left for the case: {}", error.what()), true);
  } catch (const std::exception& error) {
    end(Verdict::kJudgeError, error.what(), true);
  }
  return outcome;
}

}  // namespace kjudge
