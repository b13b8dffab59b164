#include "judge/problem.hpp"

#include "support/home.hpp"

namespace kjudge {

Problem::Problem(Device& device, const Task& task, const Case& spec)
    : device_(device),
      spec_(spec),
      geometry_(case_geometry(task, spec)),
      reference_(builtin_module(device.environment().device, task.name, "reference")) {}

void Problem::draw_inputs(uint64_t seed, const std::vector<Bytes>& inputs) const {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const InputRecipe recipe{spec_.distribution, seed, static_cast<int32_t>(i),
                             signature().inputs[i].elements(), geometry_.lines};
    device_.generate(recipe, reinterpret_cast<float*>(inputs[i].data));
  }
}

size_t Problem::workspace_bytes() const {
  auto* function = reference_.find<decltype(kj_workspace_bytes)>("kj_workspace_bytes");
  if (function == nullptr) return 0;
  return function(CallFrame(signature(), params(), {}, device_.stream()).get());
}

void Problem::prepare(const CallFrame& frame) const {
  auto* function = reference_.find<decltype(kj_reference_prepare)>("kj_reference_prepare");
  if (function != nullptr) function(frame.get());
}

void Problem::expect(const CallFrame& frame, size_t output, int64_t first, int64_t count,
                     Expected* expected) const {
  reference_.require<decltype(kj_reference_expect)>("kj_reference_expect")(
      frame.get(), static_cast<int32_t>(output), first, count, expected);
}

}  // namespace kjudge
