#include "judge/case_result.hpp"

namespace kjudge {

CaseResult blank_result(const CaseJob& job) {
  const Task& task = find_task(job.task);
  const Case& spec = job.spec;
  CaseResult result;
  result.id = spec.id;
  result.edge_check = !spec.timed;
  result.shape = spec.shape;
  const Geometry geometry = case_geometry(task, spec);
  for (const TensorSpec& input : geometry.signature.inputs) {
    result.inputs.push_back({input.name, input.shape, std::string(dtype_name(input.dtype))});
  }
  for (size_t i = 0; i < spec.params.size(); ++i)
    result.params[task.parameters[i].name] = spec.params[i];
  result.dtype = dtype_name(spec.dtype);
  result.distribution = distribution_name(spec.distribution);
  if (const auto& own = spec.tolerance) {
    result.tolerance = {{"scale", own->scale}, {"rtol", own->rtol}, {"atol", own->atol}};
  }
  result.seed = job.run_seed;
  for (const char letter : task.name + describe_case(task, spec)) {
    result.seed = mix(result.seed, static_cast<unsigned char>(letter));
  }
  return result;
}

}  // namespace kjudge
