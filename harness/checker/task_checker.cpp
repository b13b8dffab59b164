#include "checker/task_checker.hpp"

#include "support/home.hpp"
#include "worker/module.hpp"

namespace kjudge {

TaskProblem::TaskProblem(Device& device, const CaseJob& job)
    : device_(device),
      spec_(job.spec),
      geometry_(case_geometry(find_task(job.task), job.spec)),
      reference_(job.added ? std::filesystem::path(job.added->reference)
                           : builtin_module(device.environment().device, job.task, "reference")),
      baseline_(job.added ? std::filesystem::path(job.added->baseline)
                          : builtin_module(device.environment().device, job.task, "baseline")) {}

std::unique_ptr<Callable> TaskProblem::baseline() {
  return Module(baseline_).bind(signature(), spec_.params, device_.stream());
}

size_t TaskProblem::workspace_bytes() const {
  auto* function = reference_.find<decltype(kj_workspace_bytes)>("kj_workspace_bytes");
  if (function == nullptr) return 0;
  return function(CallFrame(signature(), spec_.params, {}, device_.stream()).get());
}

void TaskProblem::draw_inputs(uint64_t seed, const std::vector<Bytes>& inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const InputRecipe recipe{spec_.distribution,      seed,
                             static_cast<int32_t>(i), signature().inputs[i].elements(),
                             geometry_.lines,         spec_.dtype};
    device_.generate(recipe, inputs[i].data);
  }
}

void TaskProblem::prepare(const CaseBuffers& stage) {
  frame_ = std::make_unique<CallFrame>(signature(), spec_.params,
                                       Addresses{stage.originals(), {}, stage.judge_workspace()},
                                       device_.stream());
  auto* function = reference_.find<decltype(kj_reference_prepare)>("kj_reference_prepare");
  if (function != nullptr) function(frame_->get());
}

void TaskProblem::expect(size_t output, int64_t first, int64_t count, Expected* expected) {
  reference_.require<decltype(kj_reference_expect)>("kj_reference_expect")(
      frame_->get(), static_cast<int32_t>(output), first, count, expected);
}

}  // namespace kjudge
