#include "checker/checker_server.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <utility>
#include <variant>

#include "checker/model_checker.hpp"
#include "checker/python_task_checker.hpp"
#include "checker/task_checker.hpp"
#include "support/socket.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// The rest is for the allocator's rounding, kernel code, and what a submission allocates.
size_t usable_share(Device& device) { return device.free_bytes() / 100 * 95; }

/// The shapes come from the worker, so they are held to the room that the outputs have.
std::vector<Shape> fitting_shapes(const CaseLayout& layout, std::vector<Shape> returned) {
  // A kj_solve returns none: it fills the outputs that it is given.
  const bool has_own_shapes = layout.shapes_vary && !returned.empty();
  returned.resize(layout.outputs.size());
  for (size_t i = 0; i < returned.size(); ++i) {
    const TensorLayout& output = layout.outputs[i];
    if (!has_own_shapes) returned[i] = output.shape;
    check_sizes(returned[i]);
    if (element_count(returned[i]) * output.element_bytes > output.bytes)
      throw Failure(Verdict::kWrongAnswer, output.name + " is larger than any right answer");
  }
  return returned;
}

}  // namespace

CheckerServer::CheckerServer(const std::string& device, const kjudge_host* host)
    : Server(device, host, Party::kReference), usable_bytes_(usable_share(Server::device())) {}

Reply CheckerServer::answer(const Message& message, Descriptor socket) {
  if (const auto* request = std::get_if<OpenCase>(&message))
    return {.opened = open(*request, socket)};
  if (const auto* request = std::get_if<GetReady>(&message)) {
    now().made_here = true;
    return {.poison = now().baseline->get_ready(request->call)};
  }
  if (const auto* request = std::get_if<FillInputs>(&message))
    return {.arguments = fill_inputs(request->call)};
  if (const auto* request = std::get_if<TakeSample>(&message))
    return {.sample = take_sample(*request)};
  if (const auto* request = std::get_if<CheckOutputs>(&message))
    return {.checked = check(*request)};
  if (const auto* request = std::get_if<DigestAnswers>(&message)) {
    return {.answers = python().ask({.action = "answers", .model = request->model}).answers};
  }
  if (const auto* request = std::get_if<ListWorkloads>(&message)) {
    const HostRequest listing{
        .action = "workloads", .model = request->model, .model_seed = request->model_seed};
    return {.workloads = python().ask(listing).workloads};
  }
  if (const auto* request = std::get_if<AskStarter>(&message)) {
    const HostRequest asking{
        .action = "starter", .model = request->model, .language = request->language};
    return {.starter = python().ask(asking).starter};
  }
  if (std::holds_alternative<AwaitQuiet>(message)) return {.quiet = device().await_quiet()};
  if (std::holds_alternative<EndCall>(message)) {
    end_call();
  } else if (std::holds_alternative<CloseCase>(message)) {
    if (has_python()) python().ask({.action = "begin_case"});
    open_.reset();
  } else {
    throw MachineError("the checker got a message for the worker");
  }
  return {};
}

std::unique_ptr<Checker> CheckerServer::open_checker(const OpenCase& request) const {
  if (const std::optional<ModelSpec>& model = request.problem.model)
    return std::make_unique<ModelChecker>(python(), device(), *model, request);
  if (request.problem.checks_in_python())
    return std::make_unique<PythonTaskChecker>(python(), device(), request);
  return std::make_unique<TaskChecker>(device(), request.problem, request.spec);
}

/// Returns what is left.
int64_t CheckerServer::require_room(const CaseLayout& layout, size_t scratch_bytes) const {
  size_t needed = CaseBuffers::bytes_needed(layout) * (layout.mirrored ? 2 : 1) + scratch_bytes;
  for (const TensorLayout& input : layout.inputs) needed += static_cast<size_t>(input.bytes);
  if (needed <= usable_bytes_) return static_cast<int64_t>(usable_bytes_ - needed);
  throw Failure(
      {.verdict = Verdict::kSkipped,
       .message = fmt::format("the case needs {} ({} bytes), and the device has {} to spare",
                              format_bytes(static_cast<double>(needed)), needed,
                              format_bytes(static_cast<double>(usable_bytes_))),
       .needed_bytes = static_cast<int64_t>(needed)});
}

OpenedCase CheckerServer::open(const OpenCase& request, const Descriptor& socket) {
  // The most that was ever free counts, so that a submission cannot get a case skipped by holding
  // memory.
  const size_t usable_now = usable_share(device());
  usable_bytes_ = std::max(usable_bytes_, usable_now);
  open_ = std::make_unique<Open>();
  Open& it = *open_;
  it.seed = request.seed;
  it.checker = open_checker(request);
  OpenedCase opened = it.checker->describe();
  CaseLayout& layout = opened.layout;
  layout.guarded = request.guarded;
  layout.mirrored = request.mirrored;

  require_room(layout, 0);  // before any module is asked about sizes that would overflow it
  it.baseline = it.checker->baseline();
  // The baseline has finished with its workspace before the reference needs the same memory.
  const size_t scratch_bytes =
      std::max(it.checker->scratch_bytes(), it.baseline->workspace_bytes());
  opened.spare_bytes = require_room(layout, scratch_bytes);
  opened.buffer_bytes = static_cast<int64_t>(CaseBuffers::bytes_needed(layout));
  opened.free_bytes = std::min(opened.spare_bytes, static_cast<int64_t>(usable_now));
  opened.floor_variants = device().floor_variants();
  allocate(layout, scratch_bytes);

  it.checker->write_weights(it.memory);
  it.buffers->publish();
  if (socket && send_with_descriptor(socket.get(), "m", it.buffers->descriptor()) < 0)
    throw MachineError(fmt::format("cannot hand the tensors over: {}", std::strerror(errno)));
  return opened;
}

void CheckerServer::allocate(const CaseLayout& layout, size_t scratch_bytes) {
  Open& it = now();
  const auto own = [&](size_t size) { return it.own_buffers.emplace_back(device(), size).bytes(); };
  it.buffers = std::make_unique<CaseBuffers>(device(), layout, Descriptor());
  it.memory = {.shared = it.buffers.get(), .scratch = own(scratch_bytes)};
  it.watch = std::make_unique<MemoryWatch>(device());
  for (size_t i = 0; i < layout.inputs.size(); ++i) {
    const TensorLayout& input = layout.inputs[i];
    const Bytes live = it.buffers->inputs()[i];
    it.memory.originals.push_back(own(live.size));
    if (layout.guarded) it.watch->add_guards(live, Filler::kInput, "input " + input.name);
    if (std::ranges::count(layout.written_inputs, static_cast<int64_t>(i)) == 0) {
      it.watch->add_input(live, it.memory.originals.back().data, input);
    } else {
      it.watch->add_output(live, it.buffers->captured_inputs()[i].data, input);
    }
  }
  for (size_t i = 0; layout.guarded && i < layout.outputs.size(); ++i) {
    it.watch->add_guards(it.buffers->outputs()[i], Filler::kOutput,
                         "output " + layout.outputs[i].name);
  }
  it.timer = std::make_unique<CallTimer>(device(), *it.buffers, it.memory.originals);
}

std::string CheckerServer::fill_inputs(const Call& call) {
  Open& it = now();
  // A call's inputs depend on its number alone, so a replay finds them whatever the interleaving.
  const Role drawn_for = call.role == Role::kBaseline ? call.role : Role::kSubmission;
  const uint64_t seed =
      mix(mix(it.seed, static_cast<uint64_t>(drawn_for)), static_cast<uint64_t>(call.number));
  std::string arguments = it.checker->fill_inputs(seed, it.memory);
  it.checked = call.role != Role::kBaseline || !it.checker->baseline_is_reference();
  if (it.made_here) {
    device().wait_idle();
    return arguments;
  }
  for (size_t i = 0; i < it.memory.originals.size(); ++i)
    device().copy(it.buffers->staged_inputs()[i], it.memory.originals[i].data, false);
  it.buffers->publish();
  return arguments;
}

Sample CheckerServer::take_sample(const TakeSample& request) {
  Open& it = now();
  if (request.call.role == Role::kFloor) return it.timer->time_floor(request);
  return it.timer->time_call(*it.baseline, it.memory.scratch, request);
}

Checked CheckerServer::check(const CheckOutputs& request) {
  Open& it = now();
  if (!it.checked) return {};
  if (!it.made_here) it.buffers->refresh();
  it.shapes = fitting_shapes(it.buffers->layout(), request.shapes);
  return it.checker->check({request.call, it.shapes}, it.memory);
}

void CheckerServer::end_call() {
  Open& it = now();
  CaseBuffers& buffers = *it.buffers;
  const bool made_here = std::exchange(it.made_here, false);
  if (it.checked && !(made_here && it.checker->baseline_is_reference())) {
    if (!made_here) buffers.refresh();
    MemoryWatch watch = *it.watch;
    for (size_t i = 0; i < it.shapes.size(); ++i) {
      const TensorLayout& output = buffers.layout().outputs[i];
      const auto size = static_cast<size_t>(element_count(it.shapes[i]) * output.element_bytes);
      watch.add_output({buffers.outputs()[i].data, size}, buffers.captures()[i].data, output);
    }
    watch.check();
  }
  if (!made_here) return;
  for (const auto* answers : {&buffers.outputs(), &buffers.captures()}) {
    for (const Bytes answer : *answers) device().fill(answer, 0);
  }
  for (const int64_t input : buffers.layout().written_inputs) {
    for (const auto* answers : {&buffers.inputs(), &buffers.captured_inputs()})
      device().fill(answers->at(static_cast<size_t>(input)), 0);
  }
  device().wait_idle();
}

CheckerServer::Open& CheckerServer::now() const {
  if (!open_) throw MachineError("the checker has no case");
  return *open_;
}

}  // namespace kjudge
