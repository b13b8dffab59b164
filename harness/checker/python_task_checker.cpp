#include "checker/python_task_checker.hpp"

#include <fmt/core.h>

#include "protocol/layout_fields.hpp"
#include "record/encode.hpp"
#include "support/errors.hpp"
#include "worker/module.hpp"

namespace kjudge {
namespace {

PythonTaskChecker* opened_last = nullptr;

}  // namespace

PythonTaskChecker::PythonTaskChecker(const PythonHost& host, Device& device,
                                     const OpenCase& request)
    : device_(device),
      spec_(request.spec),
      geometry_(case_geometry(contract_of(request.problem), spec_)) {
  const ProblemSpec& problem = request.problem;
  const std::string& kind = device.environment().device;
  const ModuleSpec* reference = problem.module("reference", kind);
  if (reference == nullptr) throw MachineError(fmt::format("{} has no reference", problem.name));
  if (const ModuleSpec* own = problem.module("baseline", kind)) baseline_ = own->library;
  if (spec_.tolerance) {
    throw Failure(Verdict::kJudgeError,
                  "the problem is at fault: a config's \"tolerance\" changes the bound of a "
                  "reference.cpp, and that of a reference.py is measured; leave it out");
  }
  OpenCase as_model = request;
  as_model.spec.variant = kDeclared;
  as_model.spec.workload = {.id = spec_.id, .details = workload(contract_of(problem))};
  opened_last = this;
  model_ = std::make_unique<ModelChecker>(
      host, device, ModelSpec{.file = {reference->library}, .mode = "eval", .format = "task"},
      as_model);
}

int PythonTaskChecker::draw(int32_t input, uint64_t seed, void* to) noexcept try {
  const PythonTaskChecker& it = *opened_last;
  it.device_.generate(input_recipe(it.geometry_, it.spec_, static_cast<size_t>(input), seed), to);
  it.device_.wait_idle();
  return 0;
} catch (const std::exception&) {
  return 1;
}

std::string PythonTaskChecker::workload(const Task& task) const {
  const CaseLayout layout = layout_of(geometry_.signature);
  Json params = Json::object();
  for (size_t i = 0; i < task.parameters.size(); ++i) {
    params[task.parameters[i].name] = task.parameters[i].whole
                                          ? Json(static_cast<int64_t>(spec_.params[i]))
                                          : encode(spec_.params[i]);
  }
  return compact({{"inputs", encode(layout.inputs)},
                  {"outputs", encode(layout.outputs)},
                  {"params", params},
                  // Cases that differ only in this must not share a calibration.
                  {"distribution", distribution_name(spec_.distribution)},
                  {"draw", reinterpret_bits<int64_t>(&draw)}});
}

OpenedCase PythonTaskChecker::describe() const {
  OpenedCase opened = model_->describe();
  if (!opened.layout.written_inputs.empty()) {
    const auto written = static_cast<size_t>(opened.layout.written_inputs.front());
    throw Failure(Verdict::kJudgeError,
                  fmt::format("the problem is at fault: reference.py writes to its input {}, and a "
                              "task's inputs are read-only",
                              opened.layout.inputs.at(written).name));
  }
  opened.layout = layout_of(geometry_.signature);
  // An edge check may well have a trivial answer, and its author chose it so.
  if (!spec_.timed) opened.warnings.clear();
  return opened;
}

std::unique_ptr<Callable> PythonTaskChecker::baseline() {
  if (baseline_.empty()) return model_->baseline();
  return Module(baseline_).bind(geometry_.signature, spec_.params, device_.stream());
}

std::string PythonTaskChecker::fill_inputs(uint64_t seed, const CheckerMemory& memory) {
  model_->fill_inputs(seed, memory);
  return "";
}

Checked PythonTaskChecker::check(const CheckOutputs& call, const CheckerMemory& memory) {
  return model_->check(call, memory);
}

}  // namespace kjudge
