#include "run/foreground.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <optional>

#include "checker/checker_server.hpp"
#include "judge/case_runner.hpp"
#include "process/gpu_lock.hpp"
#include "run/problem_modules.hpp"
#include "run/python_checker.hpp"
#include "submission/builder.hpp"
#include "support/errors.hpp"
#include "worker/worker_server.hpp"

namespace kjudge {
namespace {

Selection one_case(const Request& request) {
  if (std::ranges::any_of(request.submissions, &SubmissionSpec::needs_python)) {
    throw UsageError(
        "profile takes .cu and .cpp files; profile a Python entry from its own script");
  }
  const CaseOptions& options = request.options.cases;
  const bool by_suite = options.configs.empty() || request.problems.front().problem->model;
  const std::vector<Selection> selections =
      select_cases(request.problems, options, by_suite ? "contest" : "");
  if (selections.size() != 1 || selections[0].config.cases.size() != 1 ||
      request.submissions.size() != 1) {
    throw UsageError(
        "profile runs one submission on one case; name a task or a reference, use --case or "
        "--shape, and give --set and --sweep one value each");
  }
  return selections[0];
}

std::unique_ptr<CheckerServer> open_checker(const DeviceChoice& choice) {
  try {
    return std::make_unique<CheckerServer>(choice.kind == "auto" ? "cuda" : choice.kind, nullptr);
  } catch (const MachineError& error) {
    if (choice.kind == "auto" && error.what() != std::string_view(kExclusiveMode))
      return std::make_unique<CheckerServer>("cpu", nullptr);
    throw MachineError(fmt::format("cannot use the {} device: {}", choice.kind, error.what()));
  }
}

}  // namespace

ForegroundRun run_in_foreground(const Request& request, Events& events) {
  const Selection selection = one_case(request);
  if (const auto& gpu = request.device.gpu) ::setenv("CUDA_VISIBLE_DEVICES", gpu->c_str(), 1);
  // Python cannot join this process, so a reference in PyTorch is checked in one of its own.
  std::optional<PythonChecker> apart;
  std::unique_ptr<CheckerServer> here;
  if (selection.problem->checks_in_python()) {
    apart.emplace(request.options, request.device, events);
  } else {
    here = open_checker(request.device);
  }
  const Environment machine = apart ? apart->environment() : here->environment();
  Endpoint& checker = apart ? apart->endpoint() : *here;
  ProblemModules modules;
  const CaseJob job{.problem = std::make_shared<const ProblemSpec>(modules.with_libraries(
                        for_submissions(*selection.problem, request), machine)),
                    .spec = selection.config.cases.front(),
                    .mode = UnderTool(),
                    .run_seed = request.seed,
                    .least_calls = request.options.calls};

  SubmissionSpec submission = request.submissions.front();
  Builder builder({request.submissions, machine, compiler_flags(request.options)});
  ForegroundRun done{job.problem->name, machine.device,
                     submission.native()
                         ? builder.get(0)
                         : modules.get(*selection.problem, submission.name, machine)};
  if (done.built.error) return done;
  submission.library = done.built.module;
  WorkerServer worker(machine.device, nullptr);
  try {
    worker.ask(Load{*job.problem, submission});
  } catch (const Failure& failure) {
    done.built.error = failure.what();
    return done;
  }
  const GpuLock lock(machine.device_uuid, GpuLock::Use::kChecking,
                     [&] { events.waiting_for_gpu(); });
  done.result = run_case(job, {checker, &worker, machine.device == "cuda"}, {}).result;
  return done;
}

}  // namespace kjudge
