#include "checker/model_checker.hpp"

#include <fmt/core.h>

#include <memory>

#include "checker/mismatch.hpp"
#include "protocol/call_arguments.hpp"
#include "worker/python_model.hpp"

namespace kjudge {
namespace {

std::vector<TensorLayout> layouts_of(const std::vector<HostTensor>& tensors) {
  for (const HostTensor& tensor : tensors) {
    if (tensor.shape.size() <= View::kMostAxes) continue;
    throw Failure(Verdict::kJudgeError,
                  fmt::format("the problem's {} has over {} axes, which the judge cannot take",
                              tensor.name, View::kMostAxes));
  }
  return {tensors.begin(), tensors.end()};
}

}  // namespace

ModelChecker::ModelChecker(const PythonHost& host, Device& device, const ModelSpec& model,
                           const OpenCase& request)
    : host_(host), device_(device), model_seed_(request.model_seed) {
  const HostAnswer found = host.ask({.action = "open_case",
                                     .model = model,
                                     .workload = request.spec.workload,
                                     .variant = request.spec.variant,
                                     .seed = request.seed,
                                     .model_seed = model_seed_,
                                     .timed = request.spec.timed,
                                     .native = request.problem.for_kj_solve});
  opened_ = {.layout = {.inputs = layouts_of(found.inputs),
                        .outputs = layouts_of(found.outputs),
                        .shapes_vary = found.shapes_vary,
                        .written_inputs = found.written_inputs,
                        .weights_bytes = found.weights_bytes,
                        .native = found.native},
             .handover = found.handover,
             .arithmetic = found.arithmetic,
             .warnings = found.warnings,
             .probes = Probes{found.passing, found.trivially_right},
             .lacked_room = found.lacked_room};
}

std::unique_ptr<Callable> ModelChecker::baseline() {
  return std::make_unique<PythonModel>(host_, device_, opened_.layout, model_seed_);
}

void ModelChecker::write_weights(const CheckerMemory& memory) {
  const CaseLayout& layout = opened_.layout;
  std::vector<HostTensor> weights = describe_tensors(layout.inputs, memory.originals);
  weights.erase(weights.begin(), weights.end() - layout.native.weights);
  host_.ask({.action = "write_weights",
             .address = address_of(memory.shared->exchange()),
             .inputs = weights});
}

std::string ModelChecker::fill_inputs(uint64_t seed, const CheckerMemory& memory) {
  const HostAnswer drawn =
      host_.ask({.action = "draw",
                 .seed = seed,
                 .inputs = describe_tensors(opened_.layout.arguments(), memory.originals)});
  return format_arguments({drawn.arguments, drawn.native.params});
}

Checked ModelChecker::check(const CheckOutputs& call, const CheckerMemory& memory) {
  const CaseLayout& layout = opened_.layout;
  std::vector<HostTensor> outputs = describe_tensors(layout.outputs, memory.shared->captures());
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i].shape = call.shapes.at(i);
    outputs[i].strides.clear();
  }
  const std::vector<TensorLayout> arguments = layout.arguments();
  const HostAnswer answer =
      host_.ask({.action = "check",
                 .random_seed = random_seed(model_seed_, call.call),
                 .inputs = describe_tensors(arguments, memory.originals),
                 .live_inputs = describe_tensors(arguments, memory.shared->captured_inputs()),
                 .outputs = outputs,
                 .poison = call.call.poison,
                 .call = call.call.number});
  Checked found{.tally = answer.tally,
                .warnings = answer.warnings,
                .platform_passes = answer.platform_passes,
                .lacked_room = answer.lacked_room};
  if (answer.reason) found.failure = {Verdict::kWrongAnswer, *answer.reason};
  if (answer.wrong) found.failure = wrong_answer(*answer.wrong, call.call.number);
  return found;
}

}  // namespace kjudge
