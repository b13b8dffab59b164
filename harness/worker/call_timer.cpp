#include "worker/call_timer.hpp"

#include <algorithm>

#include "support/shared_library.hpp"
#include "support/stopwatch.hpp"

namespace kjudge {
namespace {

/// The floor moves only the elements, and not the gaps between them or the room beyond them.
std::vector<Bytes> dense_parts(std::vector<Bytes> places,
                               const std::vector<TensorLayout>& tensors) {
  for (size_t i = 0; i < places.size(); ++i)
    places[i].size = std::min(places[i].size, static_cast<size_t>(tensors[i].dense_bytes()));
  return places;
}

std::vector<Bytes> first_page(std::vector<Bytes> places) {
  constexpr size_t kPageBytes = 4096;
  for (Bytes& place : places) place.size = std::min(place.size, kPageBytes);
  return places;
}

}  // namespace

SamplePlan CallTimer::plan(const TakeSample& request, Bytes workspace,
                           const Callable* callable) const {
  const auto prepare = [this, workspace, callable, poison = request.call.poison] {
    for (size_t i = 0; i < inputs_.size(); ++i)
      device_.copy(buffers_.inputs()[i], inputs_[i].data, /*backwards=*/false);
    for (size_t i = 0; i < buffers_.outputs().size(); ++i) {
      const bool zeros = callable != nullptr && callable->starts_as_zeros(i);
      device_.fill(buffers_.outputs()[i], zeros ? 0 : poison);
    }
    device_.fill(workspace, poison);
  };
  return {.prepare = prepare,
          .capture = [] {},
          .hold_us = request.hold_us,
          .probe_after_us = request.probe_after_us};
}

Sample CallTimer::time_floor(const TakeSample& request) {
  if (request.peak_of) return {.peak = device_.peak(*request.peak_of)};
  const std::vector<Bytes> inputs = dense_parts(buffers_.inputs(), buffers_.layout().inputs);
  const std::vector<Bytes> outputs = dense_parts(buffers_.outputs(), buffers_.layout().outputs);
  SamplePlan steps = plan(request, {}, nullptr);
  steps.name = "floor";
  steps.call = [&] { device_.run_floor(static_cast<int>(request.floor_variant), inputs, outputs); };
  // On the host, the checker's other work evicts the floor's code from the caches, which a worker's
  // kernel does not suffer. Fetching it again takes several times as long as a small case's floor.
  if (!device_.asynchronous()) {
    steps.prepare = [&, prepare = steps.prepare] {
      device_.run_floor(static_cast<int>(request.floor_variant), first_page(inputs),
                        first_page(outputs));
      prepare();
    };
  }
  return {device_.take_sample(steps)};
}

Sample CallTimer::time_call(Callable& callable, Bytes workspace, const TakeSample& request) {
  workspace.size = callable.workspace_bytes();
  callable.set_arguments({buffers_.inputs(), buffers_.outputs(), workspace}, request.arguments);
  SamplePlan steps = plan(request, workspace, &callable);
  steps.name = request.call.role == Role::kBaseline ? "baseline" : "kj_solve";
  double wall_us = 0;
  std::variant<std::string, Activity> traced;
  steps.call = [&] { callable.call(); };
  if (request.measure == Measure::kWall) steps.call = [&] { wall_us = wall_time_us(callable); };
  if (request.measure == Measure::kKernels) steps.call = [&] { traced = traced_call(callable); };
  steps.capture = [&] {
    own_outputs_ = callable.finish();
    // From either end in turn, so that late work cannot stay ahead of the capture.
    capture(/*backwards=*/request.call.number % 2 == 0);
  };

  const FloatModeGuard guard;
  Sample sample{device_.take_sample(steps)};
  if (request.measure == Measure::kWall) sample.reading.time_us = wall_us;
  if (request.measure == Measure::kKernels) sample.trace = sum_up(traced, workspace);
  for (const OwnOutput& output : own_outputs_) {
    sample.shapes.push_back(output.shape);
    sample.strided |= output.view.axes > 1 || output.view.strides[0] != 1 ||
                      reinterpret_cast<uintptr_t>(output.view.data) % 16 != 0;
  }
  return sample;
}

double CallTimer::wall_time_us(Callable& callable) {
  device_.wait_idle();
  const Stopwatch clock;
  callable.call();
  device_.wait_idle();
  return clock.microseconds();
}

/// The waits part the call's kernels from our own, on whatever stream it launches them.
std::variant<std::string, Activity> CallTimer::traced_call(Callable& callable) {
  bool called = false;
  try {
    device_.wait_idle();
    trace_.begin(device_.take_activity());
    called = true;
    callable.call();
    device_.wait_idle();
    return device_.take_activity();
  } catch (const CannotTrace& error) {
    if (!called) callable.call();  // its outputs are checked all the same
    return error.what();
  }
}

KernelTrace CallTimer::sum_up(const std::variant<std::string, Activity>& traced, Bytes workspace) {
  if (const auto* reason = std::get_if<std::string>(&traced)) return {.missing = *reason};
  int64_t output_bytes = 0;
  for (const TensorLayout& output : buffers_.layout().outputs) output_bytes += output.dense_bytes();
  // A callee that allocates its outputs has them among its allocations, or in memory it had before.
  KernelTrace trace =
      trace_.end(std::get<Activity>(traced),
                 static_cast<int64_t>(workspace.size) + (own_outputs_.empty() ? output_bytes : 0));
  trace.peak_memory_bytes = std::max(trace.peak_memory_bytes.value_or(0), output_bytes);
  return trace;
}

void CallTimer::capture(bool backwards) {
  for (const int64_t written : buffers_.layout().written_inputs) {
    const auto i = static_cast<size_t>(written);
    device_.copy(buffers_.captured_inputs()[i], buffers_.inputs()[i].data, backwards);
  }
  if (!own_outputs_.empty()) return copy_own_outputs(buffers_.captures(), backwards);
  for (size_t i = 0; i < buffers_.outputs().size(); ++i)
    device_.copy(buffers_.captures()[i], buffers_.outputs()[i].data, backwards);
}

void CallTimer::copy_own_outputs(const std::vector<Bytes>& to, bool backwards) {
  for (size_t i = 0; i < own_outputs_.size(); ++i) {
    const auto& [view, shape] = own_outputs_[i];
    if (view.data == to[i].data) continue;  // it wrote to the judge's own
    device_.gather(view,
                   {to[i].data, static_cast<size_t>(element_count(shape) * view.element_bytes)},
                   backwards);
  }
}

void CallTimer::look_again() { copy_own_outputs(buffers_.outputs(), /*backwards=*/false); }

}  // namespace kjudge
