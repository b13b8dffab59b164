#include "run/replay.hpp"

#include <fmt/core.h>

#include "support/text.hpp"

namespace kjudge {
namespace {

/// A built-in case is spelled out, so that it can be edited. A config's may have its own tolerance.
void add_case_words(const Config& config, const CaseOptions& given, const Case& spec,
                    std::vector<std::string>& words) {
  const Task& task = *config.task;
  const bool from_file = config.name != "builtin" && spec.tolerance;
  if (from_file) {
    words.insert(words.end(), {"--config", config.name, "--case",
                               given.ids.size() == 1 ? given.ids[0] : spec.id});
  }
  words.insert(words.end(), {"--shape", format_shape(spec.shape)});
  for (size_t i = 0; i < spec.params.size(); ++i) {
    if (!from_file && spec.params[i] == task.parameters[i].default_value) continue;
    words.insert(words.end(),
                 {"--param", fmt::format("{}={}", task.parameters[i].name, spec.params[i])});
  }
  if (from_file || spec.distribution != Distribution::kNormal) {
    words.insert(words.end(),
                 {"--distribution", std::string(distribution_name(spec.distribution))});
  }
  if (spec.dtype != KJ_FLOAT32)
    words.insert(words.end(), {"--dtype", std::string(dtype_name(spec.dtype))});
}

}  // namespace

std::string replay_command(const Plan& plan, const Selection& selection,
                           const SubmissionSpec& submission, const CaseJob& job, Replay kind) {
  const Options& options = plan.options;
  const WorkerSetup& setup = plan.setup;
  const Options defaults;
  std::vector<std::string> words{
      options.program,
      job.timed && (job.spec.timed || kind == Replay::kWithEarlierCases) ? "run" : "check"};
  const auto add = [&](const char* option, const std::string& value) {
    if (value.starts_with('-')) return words.push_back(fmt::format("{}={}", option, value));
    words.insert(words.end(), {option, value});
  };
  if (job.reference) {
    if (setup.sandbox && !plan.reference->folder.empty())
      words.push_back("." / plan.reference->folder / "");
    add("--reference", selection.config.name);
    add("--mode", job.reference->mode);
  } else {
    words.push_back(task_argument(*selection.config.task));
  }
  if (kind == Replay::kWithEarlierCases) {
    if (!job.reference && selection.config.name != "builtin")
      add("--config", selection.config.name);
    if (options.cases.ids.empty()) {
      add("--suite", selection.suite);
    } else {
      for (const Case& spec : selection.config.cases) add("--case", spec.id);
    }
  } else if (job.reference) {
    add("--case", job.spec.id);
  } else {
    add_case_words(selection.config, options.cases, job.spec, words);
  }
  add("--submission", submission.argument);
  if (!submission.native() || setup.gpu) add("--device", setup.gpu ? options.device : setup.device);
  if (submission.needs_python() && !options.python.empty()) add("--python", options.python);
  if (submission.native()) {
    for (const std::string& text : options.flags) add("--flags", text);
  }
  add("--seed", std::to_string(plan.seed));
  if (job.least_calls > 1) add("--calls", std::to_string(job.least_calls));
  if (options.timeout_s != defaults.timeout_s)
    add("--timeout", fmt::format("{}", options.timeout_s));
  if (options.memory_limit_mib != defaults.memory_limit_mib) {
    add("--memory-limit", std::to_string(options.memory_limit_mib));
  }
  if (setup.sandbox) words.emplace_back("--sandbox");
  if (kind == Replay::kSanitized) words.emplace_back("--sanitize");
  for (std::string& word : words) word = shell_quote(word);
  return join(words, " ");
}

}  // namespace kjudge
