#include "judge/case_result.hpp"

#include "support/sha256.hpp"

namespace kjudge {
namespace {

/// The part of a run's seed that a model's weights come from. The other 48 bits stay secret.
constexpr uint64_t kModelBits = 0xFFFF;

uint64_t seed_for(uint64_t run_seed, const std::string& description) {
  for (const char letter : description)
    run_seed = mix(run_seed, static_cast<unsigned char>(letter));
  return run_seed;
}

}  // namespace

uint64_t model_seed(uint64_t run_seed) {
  constexpr size_t kDigits = 15;  // PyTorch takes no seed beyond 63 bits
  return std::stoull(sha256(std::to_string(run_seed & kModelBits)).substr(0, kDigits), nullptr, 16);
}

uint64_t with_model_of(uint64_t run_seed, uint64_t other) {
  return (run_seed & ~kModelBits) | (other & kModelBits);
}

void describe_inputs(const CaseLayout& layout, CaseResult& result) {
  result.inputs.clear();
  for (const TensorLayout& input : layout.arguments())
    result.inputs.push_back({input.name, input.shape, input.dtype});
  if (result.inputs.empty()) return;
  result.shape = result.inputs.front().shape;
  result.dtype = result.inputs.front().dtype;
}

CaseResult blank_result(const CaseJob& job) {
  const Case& spec = job.spec;
  CaseResult result;
  result.id = spec.id;
  result.edge_check = !spec.timed;
  if (spec.hidden) result.hidden = true;
  const std::optional<Task>& contract = job.problem->contract;
  if (!contract) {
    result.distribution = spec.variant;
    if (!spec.workload.settings.empty()) result.settings = spec.workload.settings;
    result.seed = seed_for(job.run_seed, spec.id);
    return result;
  }
  const Geometry geometry = case_geometry(*contract, spec);
  describe_inputs(layout_of(geometry.signature), result);
  if (!contract->inputs_show_axes) result.axes = spec.shape;
  result.flops = geometry.flops;
  for (size_t i = 0; i < spec.params.size(); ++i)
    result.params[contract->parameters[i].name] = spec.params[i];
  result.distribution = distribution_name(spec.distribution);
  if (const auto& own = spec.tolerance) {
    result.tolerance = {{"scale", own->scale}, {"rtol", own->rtol}, {"atol", own->atol}};
  }
  result.seed = seed_for(job.run_seed, contract->name + describe_case(*contract, spec));
  return result;
}

}  // namespace kjudge
