#include "judge/worker_process.hpp"

#include <fmt/core.h>

#include "judge/case_result.hpp"
#include "submission/python.hpp"
#include "submission/sandbox_policy.hpp"
#include "submission/toolchain.hpp"
#include "support/errors.hpp"
#include "support/home.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// Opening a GPU that no process holds can take many seconds.
constexpr double kStartTimeoutS = 120;
/// How the Python adapter opens its reason, when it cannot even reach the worker.
constexpr std::string_view kAdapterSays = "kjudge: ";

/// A submission sees these variables and no others, so none that holds a token or a key.
Launch worker_launch(const WorkerSetup& setup, const fs::path& scratch) {
  Launch launch{setup.tool,
                inherit({"PATH", "LD_LIBRARY_PATH", "CUDA_DEVICE_ORDER", "OMP_NUM_THREADS"}),
                scratch, setup.sandbox};
  if (launch.sandbox && setup.device == "cuda") launch.sandbox->allow_gpus();
  std::vector<std::string>& variables = launch.environment;
  if (setup.python) {
    std::ranges::copy(setup.python->command, std::back_inserter(launch.command));
    launch.command.emplace_back("serve");
    std::erase_if(variables, [](const std::string& variable) {
      return variable.starts_with("PATH=") || variable.starts_with("LD_");
    });
    std::ranges::copy(setup.python->environment, std::back_inserter(variables));
    // A sanitizer sees only whole allocations, and not the blocks that PyTorch cuts from them.
    if (!setup.tool.empty()) variables.emplace_back("PYTORCH_NO_CUDA_MEMORY_CACHING=1");
  } else {
    launch.command.push_back(home_folder() / "kjudge-worker");
  }
  launch.command.push_back(setup.device);
  if (setup.gpu) {
    variables.push_back("CUDA_VISIBLE_DEVICES=" + *setup.gpu);
  } else {
    std::ranges::copy(inherit({"CUDA_VISIBLE_DEVICES"}), std::back_inserter(variables));
  }
  variables.push_back("HOME=" + scratch.string());
  variables.push_back("TMPDIR=" + scratch.string());
  // The judge's own idle threads would otherwise spin on the cores that a submission needs.
  variables.emplace_back("OMP_WAIT_POLICY=passive");
  return launch;
}

std::string last_words(const Output& output) {
  constexpr size_t kKeptBytes = 2000;
  return output.tail.substr(output.tail.size() - std::min(output.tail.size(), kKeptBytes));
}

}  // namespace

void WorkerSetup::admit(const SubmissionSpec& submission, const Built& built) {
  if (!sandbox) return;
  sandbox = with_files_of(std::move(*sandbox), submission);
  if (built.module.is_absolute()) sandbox->show(built.module);
  if (built.own_cache.empty() || !python) return;
  sandbox->allow_writing(built.own_cache);
  keep_builds_in(built.own_cache, *python);
}

WorkerProcess::WorkerProcess(WorkerSetup setup)
    : setup_(std::move(setup)), child_(worker_launch(setup_, scratch_.path())) {
  CaseResult failure;
  const std::optional<Reply> greeting = await(kStartTimeoutS, failure);
  if (greeting && greeting->error) throw MachineError(*greeting->error);
  if (const size_t at = failure.printed.find(kAdapterSays); !greeting && at != std::string::npos) {
    throw MachineError(std::string(trim(failure.printed.substr(at + kAdapterSays.size()))));
  }
  if (!greeting || !greeting->environment) {
    throw MachineError(
        fmt::format("the worker did not start: {}\n{}", failure.message, trim(failure.printed)));
  }
  environment_ = *greeting->environment;
  for (const ProcessInfo& process : child_.processes()) own_processes_.insert(process.pid);
}

void WorkerProcess::describe_end(Child::Event event, double timeout_s, CaseResult& failure) const {
  failure.verdict = Verdict::kRuntimeError;
  if (event == Child::Event::kTimeLimit) {
    failure.verdict = Verdict::kTimeLimit;
    failure.message = fmt::format("it did not finish within {:g} s (--timeout)", timeout_s);
  } else if (event == Child::Event::kMemoryLimit) {
    failure.verdict = Verdict::kMemoryLimit;
    failure.message = fmt::format("it used more than {} of host memory (--memory-limit)",
                                  format_bytes(static_cast<double>(setup_.memory_limit_bytes)));
  } else if (event == Child::Event::kOutputLimit) {
    failure.message =
        fmt::format("it printed more than {} in one case", format_bytes(kMaxOutputBytes));
  } else if (event == Child::Event::kExited) {
    failure.message = fmt::format("the process {} before it had answered", child_.ending());
  } else {
    failure.message = "it garbled the worker's answer to the judge";
  }
}

std::optional<Reply> WorkerProcess::await(double timeout_s, CaseResult& failure) {
  Limits limits;
  int64_t reserved_bytes = 0;
  bool building = false;
  double built_s = 0;  // over all builds, so that endless building is bounded too
  std::optional<Reply> reply;
  Child::Event event = Child::Event::kLine;
  while (!reply) {
    const Stopwatch waited;
    limits.seconds = timeout_s + (building ? kBuildTimeoutS : std::min(built_s, kBuildTimeoutS));
    // A sanitizer's own memory is not the submission's.
    limits.resident_bytes = setup_.tool.empty() ? setup_.memory_limit_bytes + reserved_bytes +
                                                      (building ? kBuildMemoryBytes : 0)
                                                : INT64_MAX;
    if ((event = child_.wait(limits)) != Child::Event::kLine) break;
    if (building) built_s += waited.seconds();
    try {
      reply = parse_reply(child_.take_line());
    } catch (const std::exception&) {
      break;
    }
    if (!reply->reserved_bytes && !reply->building) break;
    reserved_bytes = reply->reserved_bytes.value_or(reserved_bytes);
    building = reply->building.value_or(building);
    reply.reset();
  }
  output_ = child_.take_output();
  failure.printed = last_words(output_);
  if (!reply) describe_end(event, timeout_s, failure);
  return reply;
}

std::optional<std::string> WorkerProcess::find_stray() const {
  for (const ProcessInfo& process : child_.processes()) {
    if (process.zombie || own_processes_.contains(process.pid)) continue;
    return fmt::format("it left a process running ({})", in_quotes(process.name));
  }
  return std::nullopt;
}

std::optional<CaseResult> WorkerProcess::load(const fs::path& module, const CaseJob& job) {
  child_.send_line(format_message(Request{module.string(), job}));
  CaseResult failure;
  const std::optional<Reply> reply = await(job.timeout_s, failure);
  if (reply) return reply->load_failure;
  failure.message = "while it was being loaded, " + failure.message;
  return failure;
}

CaseOutcome WorkerProcess::judge(const CaseJob& job) {
  child_.send_line(format_message(Request{{}, job}));
  CaseOutcome outcome{blank_result(job), /*tainted=*/true, /*unclear=*/true};
  const std::optional<Reply> reply = await(job.timeout_s, outcome.result);
  if (!reply) return outcome;
  if (!reply->outcome) {
    outcome.result.message = reply->error.value_or("the worker answered out of turn");
    return outcome;
  }
  outcome = *reply->outcome;
  outcome.result.printed = last_words(output_);
  if (const auto stray = setup_.tool.empty() ? find_stray() : std::nullopt) {
    outcome = {blank_result(job), /*tainted=*/true, /*unclear=*/false};
    outcome.result.verdict = Verdict::kRuleViolation;
    outcome.result.message = *stray;
  }
  return outcome;
}

bool WorkerProcess::finish() {
  child_.close_channel();
  const bool ended = child_.wait({}) == Child::Event::kExited;
  output_ = child_.take_output();
  return ended && child_.succeeded();
}

}  // namespace kjudge
