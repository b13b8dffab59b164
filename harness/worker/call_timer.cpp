#include "worker/call_timer.hpp"

#include <algorithm>

#include "support/shared_library.hpp"

namespace kjudge {
namespace {

/// The floor moves only the elements, and not the gaps between them or the room beyond them.
std::vector<Bytes> dense_parts(std::vector<Bytes> places,
                               const std::vector<TensorLayout>& tensors) {
  for (size_t i = 0; i < places.size(); ++i)
    places[i].size = std::min(places[i].size, static_cast<size_t>(tensors[i].dense_bytes()));
  return places;
}

}  // namespace

SamplePlan CallTimer::plan(const TakeSample& request, Bytes workspace) const {
  const auto prepare = [this, workspace, poison = request.call.poison] {
    for (size_t i = 0; i < inputs_.size(); ++i)
      device_.copy(buffers_.inputs()[i], inputs_[i].data, /*backwards=*/false);
    for (const Bytes output : buffers_.outputs()) device_.fill(output, poison);
    device_.fill(workspace, poison);
  };
  return {.prepare = prepare,
          .capture = [] {},
          .hold_us = request.hold_us,
          .probe_after_us = request.probe_after_us};
}

Sample CallTimer::time_floor(const TakeSample& request) {
  const std::vector<Bytes> inputs = dense_parts(buffers_.inputs(), buffers_.layout().inputs);
  const std::vector<Bytes> outputs = dense_parts(buffers_.outputs(), buffers_.layout().outputs);
  SamplePlan steps = plan(request, {});
  steps.name = "floor";
  steps.call = [&] { device_.run_floor(static_cast<int>(request.floor_variant), inputs, outputs); };
  return {device_.take_sample(steps)};
}

Sample CallTimer::time_call(Callable& callable, Bytes workspace, const TakeSample& request) {
  workspace.size = callable.workspace_bytes();
  callable.set_arguments({buffers_.inputs(), buffers_.outputs(), workspace}, request.arguments);
  SamplePlan steps = plan(request, workspace);
  steps.name = request.call.role == Role::kBaseline ? "baseline" : "kj_solve";
  steps.call = [&] { callable.call(); };
  steps.capture = [&] {
    own_outputs_ = callable.finish();
    // From either end in turn, so that late work cannot stay ahead of the capture.
    capture(/*backwards=*/request.call.number % 2 == 0);
  };

  const FloatModeGuard guard;
  Sample sample{device_.take_sample(steps)};
  for (const OwnOutput& output : own_outputs_) {
    sample.shapes.push_back(output.shape);
    sample.strided |= output.view.axes > 1 || output.view.strides[0] != 1 ||
                      reinterpret_cast<uintptr_t>(output.view.data) % 16 != 0;
  }
  return sample;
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
    device_.gather(view,
                   {to[i].data, static_cast<size_t>(element_count(shape) * view.element_bytes)},
                   backwards);
  }
}

void CallTimer::look_again() { copy_own_outputs(buffers_.outputs(), /*backwards=*/false); }

}  // namespace kjudge
