#include "run/starter.hpp"

#include <fmt/core.h>

#include <optional>

#include "run/kernel_skeleton.hpp"
#include "run/python_checker.hpp"
#include "run/python_starter.hpp"
#include "run/reference_options.hpp"
#include "submission/submission.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

bool is_native(const std::string& language) { return language == "cuda" || language == "cpp"; }

std::string as_comment(const std::string& text, const std::string& mark) {
  constexpr size_t kWidth = 97;
  std::string comment;
  for (const std::string& line : wrap(text, kWidth))
    comment += fmt::format("{}{}{}\n", mark, line.empty() ? "" : " ", line);
  return comment + mark + '\n';
}

std::string how_to_finish(const std::string& device) {
  return fmt::format("For scratch memory, define kj_workspace_bytes. {}",
                     device == "cuda"
                         ? "Launch on kj::stream(call); there is no need to synchronise."
                         : "OpenMP is on; finish all work before kj_solve returns.");
}

Signature first_signature(const ProblemSpec& problem, std::optional<kj_dtype> dtype) {
  Case spec = own_config(problem, dtype).cases.front();
  spec.dtype = dtype.value_or(default_dtype(contract_of(problem)));
  return case_geometry(contract_of(problem), spec).signature;
}

std::string task_title(const Task& task) {
  return fmt::format("{}: {}\n{}.", task.name, task.formula, task.tensors);
}

/// The task's contract, in terms of kj_call.
std::string opening_comment(const ProblemSpec& problem, const std::string& device) {
  const Task& task = contract_of(problem);
  std::vector<std::string> lines{task_title(task), ""};
  const Signature signature = first_signature(problem, std::nullopt);
  for (size_t i = 0; i < signature.inputs.size(); ++i) {
    lines.push_back(
        fmt::format("inputs[{}] is {}, which is read-only", i, signature.inputs[i].name));
  }
  for (size_t i = 0; i < signature.outputs.size(); ++i) {
    lines.push_back(fmt::format("outputs[{}] is {}, which starts as garbage: write every element",
                                i, signature.outputs[i].name));
  }
  for (size_t i = 0; i < task.parameters.size(); ++i) lines.push_back(describe_parameter(task, i));
  lines.emplace_back("");
  lines.push_back(
      fmt::format("Tensors are contiguous and aligned to 256 bytes. They are {}, unless you judge "
                  "with --dtype. Any size may be odd, 1 or 0. {}",
                  dtype_name(default_dtype(task)), how_to_finish(device)));
  return as_comment(join(lines, "\n"), "//");
}

/// Null if the task has none.
const ModuleSpec* kernel_to_start_from(const ProblemSpec& problem, const std::string& device) {
  for (const char* role : {"starter", "baseline"}) {
    const ModuleSpec* module = problem.module(role, device);
    if (module != nullptr && !module->source.empty()) return module;
  }
  return nullptr;
}

std::string without_mark(const std::string& source) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  return source.starts_with(kByteOrderMark) ? source.substr(kByteOrderMark.size()) : source;
}

std::string task_starter(const ProblemSpec& problem, const std::string& language,
                         std::optional<kj_dtype> dtype) {
  const Task& task = contract_of(problem);
  const Signature signature = first_signature(problem, dtype);
  if (!is_native(language)) {
    return as_comment(task_title(task), "#") +
           (problem.peer.empty() ? python_skeleton(task, signature)
                                 : without_mark(read_file(problem.peer, kMaxSourceBytes)));
  }
  const std::string device = language == "cuda" ? "cuda" : "cpu";
  if (!problem.checks_in_python() || kernel_to_start_from(problem, device) != nullptr)
    return starter_source(problem, device);
  CaseLayout layout = layout_of(signature);
  for (const Parameter& parameter : task.parameters)
    layout.native.param_names.push_back(parameter.name);
  return opening_comment(problem, device) + kernel_skeleton(layout, device == "cuda");
}

/// Only running the reference tells its outputs, and which inputs it writes to.
std::string reference_skeleton(const Selection& selection, const std::string& device,
                               Endpoint& checker) {
  OpenCase request{.problem = *selection.problem, .spec = selection.config.cases.front()};
  request.problem.for_kj_solve = true;
  request.spec.timed = false;
  const CaseLayout layout = required(checker.ask(request).opened).layout;
  const std::string text = fmt::format(
      "{}: what its PyTorch reference computes.\n\n{}\n\nRead sizes from call->inputs[i].shape, "
      "since --set changes them. Inputs are read-only unless it says otherwise above. Outputs "
      "start as garbage: write every element. {}",
      printable(selection.problem->name), describe_call(layout), how_to_finish(device));
  return as_comment(text, "//") + kernel_skeleton(layout, device == "cuda");
}

std::string ask_checker(const Selection& selection, const ModelSpec& model,
                        const std::string& language, const RunOptions& options, Events& events) {
  // A .cu file may well be written on a machine with no GPU.
  PythonChecker checker(options, {language == "cpp" ? "cpu" : "auto"}, events);
  const std::string name = printable(selection.problem->name);
  try {
    if (model.takes_model_new)
      return reference_skeleton(selection, language == "cuda" ? "cuda" : "cpu", checker.endpoint());
    if (auto text = checker.endpoint().ask(AskStarter{model, language}).starter) return *text;
  } catch (const Failure& failure) {
    throw UsageError(fmt::format("{}: {}", name, failure.what()));
  }
  throw UsageError(fmt::format(
      "{} has no starter in {}; try another of .cu, .cpp, .py and --triton", name, language));
}

}  // namespace

std::string starter_source(const ProblemSpec& problem, const std::string& device) {
  const std::string comment = opening_comment(problem, device);
  if (const ModuleSpec* module = kernel_to_start_from(problem, device))
    return comment + read_file(module->source, kMaxSourceBytes);
  throw UsageError(fmt::format("{0} has no starter{1} or baseline{1}, so it takes no {1} files",
                               printable(problem.arguments.at(0)),
                               device == "cuda" ? ".cu" : ".cpp"));
}

std::string make_starter(const ProblemPtr& problem, const std::string& language,
                         const RunOptions& options, Events& events) {
  const Selection selection = with_reference_options({problem, problem->config}, options);
  const std::optional<ModelSpec>& model = selection.problem->model;
  if (model && (is_native(language) || !model->takes_model_new))
    return ask_checker(selection, *model, language, options, events);
  const std::string text = model ? entry_from_reference(without_mark(model->file.source))
                                 : task_starter(*problem, language, chosen_dtype(options.cases));
  return language == "triton" ? with_triton_kernel(text) : text;
}

}  // namespace kjudge
