#include "judge/case_result.hpp"

namespace kjudge {
namespace {

uint64_t seed_for(uint64_t run_seed, const std::string& description) {
  for (const char letter : description)
    run_seed = mix(run_seed, static_cast<unsigned char>(letter));
  return run_seed;
}

}  // namespace

void describe_inputs(const Signature& signature, CaseResult& result) {
  for (const TensorSpec& input : signature.inputs) {
    result.inputs.push_back({input.name, input.shape, std::string(dtype_name(input.dtype))});
  }
  if (result.inputs.empty()) return;
  result.shape = result.inputs.front().shape;
  result.dtype = result.inputs.front().dtype;
}

CaseResult blank_result(const CaseJob& job) {
  const Case& spec = job.spec;
  CaseResult result;
  result.id = spec.id;
  result.edge_check = !spec.timed;
  if (job.reference) {
    result.distribution = spec.id;
    result.seed = seed_for(job.run_seed, spec.id);
    return result;
  }
  const Task& task = find_task(job.task);
  describe_inputs(case_geometry(task, spec).signature, result);
  for (size_t i = 0; i < spec.params.size(); ++i)
    result.params[task.parameters[i].name] = spec.params[i];
  result.distribution = distribution_name(spec.distribution);
  if (const auto& own = spec.tolerance) {
    result.tolerance = {{"scale", own->scale}, {"rtol", own->rtol}, {"atol", own->atol}};
  }
  result.seed = seed_for(job.run_seed, task.name + describe_case(task, spec));
  return result;
}

}  // namespace kjudge
