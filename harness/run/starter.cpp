#include "run/starter.hpp"

#include <fmt/core.h>

#include "submission/submission.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

constexpr size_t kCommentWidth = 97;

/// The task's contract, in terms of kj_call.
std::string opening_comment(const ProblemSpec& problem, const std::string& device) {
  const Task& task = contract_of(problem);
  std::vector<std::string> lines{fmt::format("{}: {}", task.name, task.formula), task.tensors + ".",
                                 ""};
  const Signature signature =
      case_geometry(task, own_config(problem, std::nullopt).cases.front()).signature;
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
  lines.push_back(fmt::format(
      "Tensors are contiguous and aligned to 256 bytes. They are {}, unless you judge with "
      "--dtype. Any size may be odd, 1 or 0. For "
      "scratch memory, define kj_workspace_bytes. {}",
      dtype_name(default_dtype(task)),
      device == "cuda" ? "Launch on kj::stream(call); there is no need to synchronise."
                       : "OpenMP is on; finish all work before kj_solve returns."));
  std::string comment;
  for (const std::string& line : wrap(join(lines, "\n"), kCommentWidth)) {
    comment += line.empty() ? "//\n" : "// " + line + '\n';
  }
  return comment + "//\n";
}

}  // namespace

std::string starter_source(const ProblemSpec& problem, const std::string& device) {
  const std::string comment = opening_comment(problem, device);
  for (const char* role : {"starter", "baseline"}) {
    const ModuleSpec* module = problem.module(role, device);
    if (module != nullptr && !module->source.empty())
      return comment + read_file(module->source, kMaxSourceBytes);
  }
  throw UsageError(fmt::format("{0} has no starter{1} or baseline{1}, so it takes no {1} files",
                               printable(problem.arguments.at(0)),
                               device == "cuda" ? ".cu" : ".cpp"));
}

}  // namespace kjudge
