#include "run/reference_options.hpp"

#include <fmt/core.h>

#include <memory>
#include <utility>

#include "formats/reference_sizes.hpp"
#include "support/errors.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// Empty for the first of the names, which is the default.
std::string chosen_name(const char* kind, const std::string& given,
                        const std::vector<std::string>& names) {
  const size_t index = given.empty() ? 0 : find_name(kind, given, names);
  return index == 0 ? "" : names[index];
}

void choose_rules(const RunOptions& options, ProblemSpec& problem, ModelSpec& model) {
  model.baseline = chosen_name("baseline", options.baseline, {"eager", "tf32", "compile"});
  model.backward = options.backward;
  model.non_finite = options.non_finite;
  if (const auto dtype = chosen_dtype(options.cases)) model.dtype = dtype_name(*dtype);
  if (!model.dtype.empty() && model.dtype.find("float") == std::string::npos) {
    throw UsageError(
        fmt::format("--dtype {}: a reference can be cast to float16, bfloat16, float32 or float64",
                    model.dtype));
  }
  model.platform_decides =
      !chosen_name("tolerance", options.tolerance, {"kjudge", "platform"}).empty();

  if (!model.is_adjustable &&
      (model.backward || !model.dtype.empty() || !options.cases.set.empty())) {
    throw UsageError(
        fmt::format("{} has its own sizes, dtypes and entry point, so --set, --dtype and "
                    "--backward do not apply",
                    printable(problem.name)));
  }
  if (model.platform_decides && (model.backward || model.non_finite)) {
    throw UsageError(
        "a platform's rule covers neither --backward nor --non-finite; leave out --tolerance");
  }
  // A platform's rule is meant for its own inputs, and not for the judge's variants of them.
  if (options.declared_only || model.platform_decides) problem.suite = "contest";
}

/// Empty if the problem keeps its own.
std::vector<Workload> chosen_workloads(const ModelSpec& model, const CaseOptions& options) {
  if (options.set.empty()) return {};
  return resized_workloads(model, parse_alternatives("--set", options.set));
}

}  // namespace

Selection with_reference_options(Selection selection, const RunOptions& options) {
  ProblemSpec problem = *selection.problem;
  if (!problem.model) {
    if (reference_option_words(options).empty()) return selection;
    throw UsageError(
        fmt::format("--set, --backward, --baseline and --tolerance apply to a PyTorch reference, "
                    "and {} is a task",
                    problem.name));
  }
  ModelSpec& model = *problem.model;
  choose_rules(options, problem, model);

  std::vector<Workload> workloads = chosen_workloads(model, options.cases);
  if (workloads.empty()) workloads = workloads_of(selection.config.cases);
  for (Workload& workload : workloads) {
    // The inputs' dtypes would not show a cast if they were all integers.
    if (!model.dtype.empty() && model.dtype != "float32") workload.settings["dtype"] = model.dtype;
  }
  selection.config.cases = reference_cases(workloads, model.non_finite);
  if (!options.cases.set.empty())
    selection.config.sha256 = sha256(selection.config.sha256 + join(options.cases.set, "\n"));
  selection.problem = std::make_shared<const ProblemSpec>(std::move(problem));
  return selection;
}

std::vector<std::string> reference_option_words(const RunOptions& options) {
  std::vector<std::string> words;
  for (const std::string& constant : options.cases.set)
    words.insert(words.end(), {"--set", constant});
  if (options.backward) words.emplace_back("--backward");
  if (!options.baseline.empty()) words.insert(words.end(), {"--baseline", options.baseline});
  if (!options.tolerance.empty()) words.insert(words.end(), {"--tolerance", options.tolerance});
  return words;
}

}  // namespace kjudge
