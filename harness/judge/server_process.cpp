#include "judge/server_process.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "submission/toolchain.hpp"
#include "support/errors.hpp"
#include "support/home.hpp"
#include "support/text.hpp"
#include "support/timeline.hpp"

namespace kjudge {
namespace {

using Side = ProcessSetup::Side;

/// Opening a GPU that no process holds can take many seconds.
constexpr Allowances kToStart{.seconds = 120, .memory_bytes = int64_t{1} << 50};

/// How the Python adapter opens its reason, when it cannot even reach the C++ side.
constexpr std::string_view kAdapterSays = "kjudge: ";

const char* side_name(Side side) { return side == Side::kChecker ? "checker" : "worker"; }

Launch server_launch(const ProcessSetup& setup, const fs::path& scratch) {
  Launch launch = program_launch(setup);
  launch.command.insert(launch.command.end(), {side_name(setup.side), setup.device});
  launch.folder = scratch;
  launch.sandbox = setup.sandbox;
  if (launch.sandbox && setup.device == "cuda") launch.sandbox->allow_gpus();
  for (const std::string name : {"HOME", "TMPDIR"}) {
    const auto is_given = [&](const std::string& one) { return one.starts_with(name + '='); };
    if (std::ranges::none_of(setup.variables, is_given)) launch.set(name, scratch);
  }
  return launch;
}

}  // namespace

/// A submission sees these variables and no others, so none that holds a token or a key.
Launch program_launch(const ProcessSetup& setup) {
  Launch launch{setup.tool, inherit({"PATH", "LD_LIBRARY_PATH", "CUDA_DEVICE_ORDER",
                                     "CUDA_VISIBLE_DEVICES", "OMP_NUM_THREADS"})};
  if (setup.python) {
    std::ranges::copy(setup.python->command, std::back_inserter(launch.command));
    launch.set_all(setup.python->environment);
    launch.fork_server = setup.python->fork_server;
    // A sanitizer sees only whole allocations, and not the blocks that PyTorch cuts from them.
    if (!setup.tool.empty()) launch.set("PYTORCH_NO_CUDA_MEMORY_CACHING", "1");
  } else {
    launch.command.push_back(home_folder() / "kjudge-worker");
  }
  // The judge's own idle threads would otherwise spin on the cores that a submission needs.
  launch.set("OMP_WAIT_POLICY", "passive");
  launch.set_all(setup.variables);
  if (setup.gpu) launch.set("CUDA_VISIBLE_DEVICES", *setup.gpu);
  return launch;
}

std::string last_words(const Output& output) {
  constexpr size_t kKeptBytes = 2000;
  return output.tail.substr(output.tail.size() - std::min(output.tail.size(), kKeptBytes));
}

ServerProcess::ServerProcess(ProcessSetup setup)
    : setup_(std::move(setup)), child_(server_launch(setup_, scratch_.path())) {}

const Environment& ServerProcess::environment() {
  if (environment_) return *environment_;
  const TimelineStep step(side_name(setup_.side), "start");
  allowances_ = kToStart;
  Reply greeting;
  try {
    greeting = await();
    environment_ = required(greeting.environment);
  } catch (const Failure& failure) {
    if (greeting.failure) throw MachineError(greeting.failure->message);
    const std::string printed = last_words(take_output());
    if (const size_t at = printed.find(kAdapterSays); at != std::string::npos)
      throw MachineError(std::string(trim(printed.substr(at + kAdapterSays.size()))));
    throw MachineError(fmt::format("the {} did not start: {}\n{}", side_name(setup_.side),
                                   failure.what(), trim(printed)));
  }
  tenant_.emplace(environment_->device_uuid);
  for (const ProcessInfo& process : child_.processes()) own_processes_.insert(process.pid);
  return *environment_;
}

void ServerProcess::allow(const Allowances& allowances) {
  environment();
  allowances_ = allowances;
  reserved_bytes_ = 0;
  answered_s_ = compared_s_ = built_s_ = 0;
  take_output();
}

FailureReport ServerProcess::describe_end(Child::Event event) const {
  const bool checker = setup_.side == Side::kChecker;
  FailureReport report{Verdict::kRuntimeError, "it garbled the worker's answer to the judge"};
  if (event == Child::Event::kTimeLimit) {
    report = {
        Verdict::kTimeLimit,
        checker ? fmt::format("the baseline and the reference alone take more than the {:g} "
                              "s allowed; raise --timeout",
                              allowances_.seconds)
                : fmt::format("it did not finish within {:g} s (--timeout)", allowances_.seconds)};
  } else if (event == Child::Event::kMemoryLimit) {
    report = {Verdict::kMemoryLimit,
              fmt::format("{} used more than {} of host memory (--memory-limit)",
                          checker ? "the reference" : "it",
                          format_bytes(static_cast<double>(allowances_.memory_bytes)))};
    report.over_host_limit = true;
  } else if (event == Child::Event::kOutputLimit) {
    report.message = fmt::format("{} printed more than {} in one case",
                                 checker ? "the reference" : "it", format_bytes(kMaxOutputBytes));
  } else if (event == Child::Event::kExited) {
    report.message = fmt::format("the {} {} before it had answered",
                                 checker ? "checker's process" : "process", child_.ending());
  }
  if (checker) report.verdict = Verdict::kJudgeError;
  report.unclear = report.broken = true;
  return report;
}

Reply ServerProcess::await() {
  broken_ = true;  // until it has answered
  for (bool building = false;;) {
    constexpr double kStepS = 0.01;
    if (meanwhile_ && since_meanwhile_.seconds() >= kStepS) {
      meanwhile_(building);
      since_meanwhile_ = {};
    }
    // Building is limited over the whole case, so that endless builds end too.
    const double build_left_s = std::max(kBuildTimeoutS - built_s_, 0.0);
    const double left_s = allowances_.seconds - answered_s_ + (building ? build_left_s : 0);
    Limits limits{std::min(left_s, kStepS)};
    if (setup_.tool.empty()) {  // a sanitizer's own memory is not the submission's
      limits.resident_bytes =
          allowances_.memory_bytes + reserved_bytes_ + (building ? kBuildMemoryBytes : 0);
    }
    const double stopped_before_s = child_.stopped_s();
    const Child::Event event = child_.wait(limits);
    const double waited_s = limits.clock.seconds() - (child_.stopped_s() - stopped_before_s);
    const double built_s = building ? std::min(waited_s, build_left_s) : 0;
    built_s_ += built_s;
    answered_s_ += waited_s - built_s;
    if (event == Child::Event::kTimeLimit && waited_s < left_s) continue;
    if (event != Child::Event::kLine) throw Failure(describe_end(event));

    Reply reply;
    try {
      reply = parse_reply(child_.take_line());
    } catch (const std::exception&) {
      throw Failure(describe_end(event));
    }
    if (answered_s_ > allowances_.seconds) throw Failure(describe_end(Child::Event::kTimeLimit));
    if (!reply.building) {
      broken_ = reply.failure && reply.failure->broken;
      return reply;
    }
    building = *reply.building;
  }
}

Reply ServerProcess::ask(const Message& message, Descriptor socket) {
  if (broken_) throw Failure(describe_end(Child::Event::kExited));
  const TimelineStep step(side_name(setup_.side), message_name(message));
  if (socket) {
    child_.send_line(format_message(message), socket.get());
  } else {
    child_.send_line(format_message(message));
  }
  comparing_ = std::holds_alternative<CheckOutputs>(message);
  const double answered_before_s = answered_s_;
  Reply reply = await();
  if (std::exchange(comparing_, false)) compared_s_ += answered_s_ - answered_before_s;
  has_opened_a_case_ |= reply.opened.has_value();
  if (!reply.failure) return reply;
  // Only the checker can excuse a case, or find a wrong element.
  if (setup_.side == Side::kWorker) {
    reply.failure->mismatch.reset();
    if (!is_failure(reply.failure->verdict)) reply.failure->verdict = Verdict::kRuntimeError;
  }
  throw Failure(std::move(*reply.failure));
}

std::optional<Reply> ServerProcess::ask_aside(const Message& message) {
  environment();
  const Allowances allowances = std::exchange(allowances_, kToStart);
  const double answered_s = std::exchange(answered_s_, 0);
  const auto restoring = [&](std::optional<Reply> reply) {
    allowances_ = allowances;
    answered_s_ = answered_s;
    return reply;
  };
  try {
    return restoring(ask(message));
  } catch (const Failure&) {
    return restoring(std::nullopt);
  }
}

std::vector<pid_t> ServerProcess::process_ids() const {
  std::vector<pid_t> ids{child_.keeper()};
  for (const ProcessInfo& process : child_.processes()) ids.push_back(process.pid);
  return ids;
}

std::optional<std::string> ServerProcess::find_stray() const {
  if (!setup_.tool.empty()) return std::nullopt;
  for (const ProcessInfo& process : child_.processes()) {
    if (!process.zombie && !own_processes_.contains(process.pid)) return process.name;
  }
  return std::nullopt;
}

bool ServerProcess::finish() {
  child_.close_channel();
  return child_.wait({}) == Child::Event::kExited && child_.succeeded();
}

}  // namespace kjudge
