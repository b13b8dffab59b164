// The parent's handle on a checker's process or a worker's. Whatever goes wrong in the process
// becomes a Failure.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "process/child.hpp"
#include "process/gpu_lock.hpp"
#include "protocol/endpoint.hpp"

namespace kjudge {

struct ProcessSetup {
  enum class Side { kChecker, kWorker };

  Side side = Side::kWorker;
  std::string device;              ///< "cpu" or "cuda"
  std::optional<std::string> gpu;  ///< the entry of CUDA_VISIBLE_DEVICES to use, if not the first
  std::vector<std::string> variables;  ///< NAME=value, from --env
  std::optional<Launch> python;        ///< the adapter, if Python is to host the process
  std::vector<std::string> tool;       ///< a command that the process runs under
  std::optional<Sandbox> sandbox;
  std::string problems;  ///< a checker with the same may serve again; empty if none may
  /// A checker that sees no problem's folder, and so can go on to another reference of one file.
  bool takes_any_lone_reference = false;
};

/// With no side and no device: what a process of this setup, or a fork server, is started from.
Launch program_launch(const ProcessSetup& setup);

/// For one case, or for loading a submission. The checker and the worker each have their own.
struct Allowances {
  double seconds = 0;        ///< of answering; builds and the other process's turns do not count
  int64_t memory_bytes = 0;  ///< resident, besides what is reserved for the tensors
};

/// Any method may throw Interrupted.
class ServerProcess final : public Endpoint {
 public:
  /// Only starts it, so that two can open their devices at once.
  explicit ServerProcess(ProcessSetup setup);

  const ProcessSetup& setup() const { return setup_; }
  /// Whether `environment` would still have to wait.
  bool is_starting() {
    return !environment_ && child_.wait({.seconds = 0}) == Child::Event::kTimeLimit;
  }
  /// Waits until the device is open. Throws MachineError with the reason if it cannot be.
  const Environment& environment();

  /// Starts the count of time and output afresh.
  void allow(const Allowances& allowances);
  /// Called every few milliseconds while its answer is awaited. The call's time does not count.
  using Meanwhile = std::function<void(bool building)>;
  void set_meanwhile(Meanwhile step) { meanwhile_ = std::move(step); }

  Reply ask(const Message& message, Descriptor socket = {}) override;
  /// A question of the judge's own, which the allowances do not cover. Nothing if it fails.
  std::optional<Reply> ask_aside(const Message& message);
  void pause() override { child_.pause(); }
  /// As Child::stop. It goes on when it is next asked or awaited.
  void stop() { child_.stop(); }
  std::vector<pid_t> process_ids() const override;
  void reserve(int64_t bytes) override { reserved_bytes_ = bytes; }

  /// Whether it has died, hung or lost its device.
  bool broken() const { return broken_; }
  /// Whether its process has exited or been killed, also while nothing was asked of it.
  bool has_ended() { return child_.wait({.seconds = 0}) == Child::Event::kExited; }

  /// Whether it ran out of time while it compared an answer.
  bool timed_out_comparing() const { return comparing_ && answered_s_ > allowances_.seconds; }

  /// How long it has spent comparing answers since `allow`.
  double compared_s() const { return compared_s_; }

  /// Whether, as a checker, it has read all of its problem, whose files may since have gone.
  bool has_opened_a_case() const { return has_opened_a_case_; }

  /// The name of a process that it has started and left running, if there is one.
  std::optional<std::string> find_stray() const;
  /// Lets it end by itself. False if it failed, or did not end.
  bool finish();
  /// What it has printed since this or `allow` was last called.
  Output take_output() { return child_.take_output(); }

 private:
  Reply await();
  FailureReport describe_end(Child::Event event) const;

  ProcessSetup setup_;
  ScratchFolder scratch_;
  std::optional<GpuTenant> tenant_;
  Child child_;
  std::optional<Environment> environment_;
  std::set<pid_t> own_processes_;
  Allowances allowances_;
  int64_t reserved_bytes_ = 0;
  double answered_s_ = 0;
  double compared_s_ = 0;
  double built_s_ = 0;
  Meanwhile meanwhile_;
  Stopwatch since_meanwhile_;
  bool broken_ = false;
  bool comparing_ = false;
  bool has_opened_a_case_ = false;
};

/// A process that is started when it is first needed, and again after it was ended.
class ProcessSlot {
 public:
  using Start = std::function<std::unique_ptr<ServerProcess>()>;
  explicit ProcessSlot(Start start) : start_(std::move(start)) {}

  ServerProcess& get() {
    if (process_) return *process_;
    process_ = start_();
    process_->set_meanwhile(meanwhile_);
    return *process_;
  }
  /// For this process, and for those that replace it.
  void set_meanwhile(ServerProcess::Meanwhile step) {
    meanwhile_ = std::move(step);
    if (process_) process_->set_meanwhile(meanwhile_);
  }
  bool running() const { return process_ != nullptr; }
  void end() { process_.reset(); }
  std::unique_ptr<ServerProcess> release() { return std::move(process_); }

 private:
  Start start_;
  ServerProcess::Meanwhile meanwhile_;
  std::unique_ptr<ServerProcess> process_;
};

/// The end of what a process printed, as a record keeps it.
std::string last_words(const Output& output);

}  // namespace kjudge
