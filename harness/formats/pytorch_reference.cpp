#include "formats/pytorch_reference.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/contest_folder.hpp"
#include "submission/submission.hpp"
#include "submission/submission_files.hpp"
#include "support/errors.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// A task wins over a folder of its name, which is then written with a slash.
bool names_folder(const std::string& word) {
  std::error_code ignored;
  return task_named(word) == nullptr &&
         (word.find('/') != std::string::npos || fs::is_directory(word, ignored));
}

void check_options(const Options& options, bool has_folder) {
  const CaseOptions& cases = options.cases;
  if (cases.tasks.size() > (has_folder ? 1 : 0)) {
    throw UsageError(
        "a folder or --reference is the whole problem; name no task or other folder beside it");
  }
  if (!cases.configs.empty() || !cases.shape.empty() || !cases.params.empty() ||
      !cases.distribution.empty() || cases.dtype != CaseOptions().dtype) {
    throw UsageError(
        "a reference's inputs come from its get_inputs, so --config, --shape, --param, "
        "--distribution and --dtype do not apply");
  }
  if (!has_folder && options.submissions.empty()) {
    throw UsageError("--reference needs a --submission: a .py file, torch:eager or torch:compile");
  }
}

}  // namespace

std::optional<ReferencePlan> plan_reference(Options& options) {
  const bool has_folder = std::ranges::any_of(options.cases.tasks, names_folder);
  if (!has_folder && options.reference.empty()) {
    if (options.mode.empty() && !options.declared_only) return std::nullopt;
    throw UsageError("--mode and --declared-only apply to a folder or to --reference");
  }
  check_options(options, has_folder);
  fs::path path = options.reference;
  std::string name = path.stem();
  if (has_folder) {
    const fs::path folder = options.cases.tasks.front();
    if (path.empty()) path = find_reference(folder);
    if (options.submissions.empty()) options.submissions = {find_entry(folder)};
    name = folder_name(folder);
  }
  if (path.extension() != ".py")
    throw UsageError(fmt::format("--reference {}: give a .py file", in_quotes(path.string())));
  check_python_path(path);
  // The contest's runner calls eval(), and KernelBench's does not.
  const std::vector<std::string> modes{"train", "eval"};
  const std::string mode = options.mode.empty() ? modes[has_folder ? 1 : 0]
                                                : modes[find_name("mode", options.mode, modes)];

  ReferencePlan plan{{fs::absolute(path).lexically_normal(), mode},
                     std::make_shared<Task>(Task{.name = name}),
                     {}};
  if (has_folder) plan.folder = options.cases.tasks.front();
  plan.config = {plan.task.get(), path, sha256(read_file(path, kMaxSourceBytes)), {}};
  plan.config.cases.push_back(
      {.id = std::string(kDeclaredInputs), .suites = {"full", "quick", "contest"}});
  for (const char* variant : {"negated", "scaled", "shifted"}) {
    plan.config.cases.push_back({.id = variant, .suites = {"full", "quick"}, .timed = false});
  }
  if (options.declared_only) options.cases.suite = "contest";
  return plan;
}

std::vector<fs::path> reference_files(const ReferencePlan& plan) {
  std::vector<fs::path> files;
  if (!plan.folder.empty()) files = own_items_of(plan.folder);
  files.emplace_back(plan.reference.path);
  return files;
}

}  // namespace kjudge
