#include "judge/worker.hpp"

#include <fmt/core.h>

#include "judge/case_result.hpp"
#include "support/errors.hpp"
#include "support/home.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// Opening a GPU that no process holds can take many seconds.
constexpr double kStartTimeoutS = 120;

/// A submission sees these variables and no others, so none that holds a token or a key.
Launch worker_launch(const WorkerSetup& setup, const fs::path& scratch) {
  Launch launch{setup.tool,
                inherit({"PATH", "LD_LIBRARY_PATH", "CUDA_DEVICE_ORDER", "OMP_NUM_THREADS"}),
                scratch};
  launch.command.insert(launch.command.end(), {home_folder() / "kjudge-worker", setup.device});
  std::vector<std::string>& variables = launch.environment;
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

Worker::Worker(WorkerSetup setup)
    : setup_(std::move(setup)), child_(worker_launch(setup_, scratch_.path())) {
  CaseResult failure;
  const std::optional<Reply> greeting = await(kStartTimeoutS, failure);
  if (greeting && greeting->error) throw MachineError(*greeting->error);
  if (!greeting || !greeting->environment) {
    throw MachineError(
        fmt::format("the worker did not start: {}\n{}", failure.message, trim(failure.printed)));
  }
  environment_ = *greeting->environment;
  for (const ProcessInfo& process : child_.processes()) own_processes_.insert(process.pid);
}

void Worker::describe_end(Child::Event event, double timeout_s, CaseResult& failure) const {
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

std::optional<Reply> Worker::await(double timeout_s, CaseResult& failure) {
  Limits limits;
  limits.seconds = timeout_s;
  // A sanitizer's own memory is not the submission's.
  if (setup_.tool.empty()) limits.resident_bytes = setup_.memory_limit_bytes;
  std::optional<Reply> reply;
  Child::Event event = Child::Event::kLine;
  while (!reply && (event = child_.wait(limits)) == Child::Event::kLine) {
    try {
      reply = parse_reply(child_.take_line());
    } catch (const std::exception&) {
      break;
    }
    if (!reply->reserved_bytes) break;
    if (setup_.tool.empty())
      limits.resident_bytes = setup_.memory_limit_bytes + *reply->reserved_bytes;
    reply.reset();
  }
  output_ = child_.take_output();
  failure.printed = last_words(output_);
  if (!reply) describe_end(event, timeout_s, failure);
  return reply;
}

std::optional<std::string> Worker::find_stray() const {
  for (const ProcessInfo& process : child_.processes()) {
    if (process.zombie || own_processes_.contains(process.pid)) continue;
    return fmt::format("it left a process running ({})", in_quotes(process.name));
  }
  return std::nullopt;
}

std::optional<CaseResult> Worker::load(const fs::path& module, double timeout_s) {
  child_.send_line(format_message(Request{module.string(), {}}));
  CaseResult failure;
  const std::optional<Reply> reply = await(timeout_s, failure);
  if (!reply) {
    failure.message = "while it was being loaded, " + failure.message;
    return failure;
  }
  if (!reply->error) return std::nullopt;
  failure.verdict = Verdict::kCompileError;
  std::string_view reason = *reply->error;
  if (reason.starts_with(module.string() + ": ")) reason.remove_prefix(module.string().size() + 2);
  failure.message = fmt::format("it compiled, but cannot be loaded: {}", reason);
  return failure;
}

CaseOutcome Worker::judge(const CaseJob& job) {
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

bool Worker::finish() {
  child_.close_channel();
  const bool ended = child_.wait({}) == Child::Event::kExited;
  output_ = child_.take_output();
  return ended && child_.succeeded();
}

}  // namespace kjudge
