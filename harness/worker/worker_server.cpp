#include "worker/worker_server.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>
#include <variant>

#include "protocol/native_signature.hpp"
#include "support/errors.hpp"
#include "support/socket.hpp"
#include "support/text.hpp"
#include "worker/python_model.hpp"

namespace kjudge {
namespace {

void add_parameters(const Task& task, const Case& spec, HostRequest& request) {
  for (size_t i = 0; i < task.parameters.size(); ++i) {
    const Parameter& parameter = task.parameters[i];
    request.params[parameter.name] = spec.params[i];
    if (parameter.whole) request.whole_params.push_back(parameter.name);
    if (spec.params[i] != parameter.default_value) request.changed_params.push_back(parameter.name);
  }
}

Module load_module(const std::string& library) {
  try {
    return Module(library);
  } catch (const MachineError& error) {
    std::string_view reason = error.what();
    if (reason.starts_with(library + ": ")) reason.remove_prefix(library.size() + 2);
    throw Failure(Verdict::kCompileError,
                  fmt::format("it compiled, but cannot be loaded: {}", reason));
  }
}

}  // namespace

Reply WorkerServer::answer(const Message& message, Descriptor socket) {
  if (const auto* request = std::get_if<GetReady>(&message))
    return {.poison = callable(request->call.role).get_ready(request->call)};
  if (const auto* request = std::get_if<TakeSample>(&message))
    return {.sample = take_sample(*request)};
  if (const auto* request = std::get_if<BindCase>(&message)) return bind(*request, socket);
  if (std::holds_alternative<FindOwnKernel>(message))
    return {.own_kernel = python().ask({.action = "find_own_kernel"}).own_kernel};

  if (const auto* request = std::get_if<Load>(&message)) {
    load(*request);
    device().wait_idle();  // what an import has launched must not run into another's timing
  } else if (std::holds_alternative<LookAgain>(message)) {
    bound().timer.look_again();
    bound().buffers.publish();
  } else if (std::holds_alternative<CloseCase>(message)) {
    if (has_python()) python().ask({.action = "begin_case"});
    bound_.reset();
  } else {
    throw MachineError("the worker got a message for the checker");
  }
  return {};
}

void WorkerServer::load(const Load& request) {
  problem_ = request.problem;
  model_seed_ = request.model_seed;
  const SubmissionSpec& submission = request.submission;
  if (!submission.needs_python()) {
    loaded_.emplace_back(load_module(submission.library));
    return;
  }
  PythonFile file = submission.python;
  if (!submission.is_file()) file = {submission.name};
  if (submission.native()) file = {submission.library};
  python().ask({.action = "load",
                .file = file,
                .model = problem_.model,
                .peer = problem_.peer,
                .peer_is_reference = problem_.peer_is_reference,
                .model_seed = model_seed_,
                .slot = std::ssize(loaded_),
                .paired = request.paired});
  loaded_.emplace_back();
}

std::unique_ptr<Callable> WorkerServer::bind_submission(size_t slot, const BindCase& request) {
  if (const std::optional<Module>& module = loaded_.at(slot)) {
    if (problem_.model) {
      return module->bind(native_signature(request.layout), request.layout.native.params,
                          device().stream());
    }
    return module->bind(case_geometry(contract_of(problem_), request.spec).signature,
                        request.spec.params, device().stream());
  }
  HostRequest construction{.action = "construct",
                           .workload = request.spec.workload,
                           .slot = static_cast<int64_t>(slot),
                           .timed = request.spec.timed,
                           .handover = request.handover,
                           .weights_address = address_of(bound().buffers.exchange())};
  if (problem_.contract) add_parameters(*problem_.contract, request.spec, construction);
  python().ask(construction);
  return std::make_unique<PythonModel>(python(), device(), request.layout, model_seed_,
                                       construction.slot);
}

Reply WorkerServer::bind(const BindCase& request, const Descriptor& socket) {
  std::array<char, 1> byte{};
  Descriptor memory;
  if (receive_with_descriptor(socket.get(), byte, memory) <= 0 || !memory)
    throw MachineError("the case's tensors did not reach the worker");
  bound_ = std::make_unique<Bound>(device(), request.layout, std::move(memory));
  bound_->buffers.refresh();

  size_t workspace_bytes = 0;
  for (size_t slot = 0; slot < loaded_.size(); ++slot) {
    const auto& callable = bound_->callables.emplace_back(bind_submission(slot, request));
    workspace_bytes = std::max(workspace_bytes, callable->workspace_bytes());
  }
  allocate_workspace(workspace_bytes, static_cast<size_t>(request.spare_bytes));
  device().wait_idle();  // the weights have been read before inputs take their place
  return {.workspace_bytes = static_cast<int64_t>(workspace_bytes)};
}

void WorkerServer::allocate_workspace(size_t size, size_t spare_bytes) {
  if (size > spare_bytes) {
    throw Failure(Verdict::kMemoryLimit,
                  fmt::format("it asks for a workspace of {}, and the device has {} to spare",
                              format_bytes(static_cast<double>(size)),
                              format_bytes(static_cast<double>(spare_bytes))));
  }
  Bound& now = bound();
  const size_t guard = now.buffers.layout().guarded ? kGuardBytes : 0;
  now.workspace = {now.guarded_workspace.emplace(device(), size + 2 * guard).bytes().data + guard,
                   size};
  if (guard == 0) return;
  now.workspace_guards.add_guards(now.workspace, Filler::kWorkspace,
                                  fmt::format("its workspace of {} bytes", size));
}

Sample WorkerServer::take_sample(const TakeSample& request) {
  Bound& now = bound();
  if (request.call.role == Role::kWorkerFloor) return now.timer.time_floor(request);
  now.buffers.refresh();
  Sample sample = now.timer.time_call(callable(request.call.role), now.workspace, request);
  now.workspace_guards.check();
  now.buffers.publish();
  return sample;
}

WorkerServer::Bound& WorkerServer::bound() const {
  if (!bound_) throw MachineError("the worker has no case");
  return *bound_;
}

Callable& WorkerServer::callable(Role role) const {
  return *bound().callables.at(role == Role::kOld ? 1 : 0);
}

}  // namespace kjudge
