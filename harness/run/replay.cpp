#include "run/replay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "run/reference_options.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

struct Words {
  void add(const char* option, const std::string& value) {
    if (value.starts_with('-')) return list.push_back(fmt::format("{}={}", option, value));
    list.insert(list.end(), {option, value});
  }

  std::vector<std::string> list;
};

/// The case is spelled out, so that it can be edited. Only a config can give it a tolerance, so one
/// with a tolerance is that config's case, changed.
void add_case(const ReplayContext& context, const Task& task, const Case& spec, Words& words) {
  const CaseOptions& given = context.request.options.cases;
  const Config& config = context.selection.config;
  const bool from_config = spec.tolerance.has_value();
  if (from_config && config.name != kOwnConfig) words.add("--config", config.name);
  if (from_config) words.add("--case", given.ids.size() == 1 ? given.ids[0] : spec.id);
  words.add("--shape", format_shape(spec.shape));
  for (size_t i = 0; i < spec.params.size(); ++i) {
    if (!from_config && spec.params[i] == task.parameters[i].default_value) continue;
    words.add("--param", fmt::format("{}={}", task.parameters[i].name, spec.params[i]));
  }
  if (from_config || spec.distribution != Distribution::kNormal)
    words.add("--distribution", std::string(distribution_name(spec.distribution)));
  // A config's ids depend on --dtype, so there it must stay as it was.
  if (from_config) {
    if (!given.dtype.empty()) words.add("--dtype", given.dtype);
  } else if (spec.dtype != default_dtype(task)) {
    words.add("--dtype", std::string(dtype_name(spec.dtype)));
  }
}

void add_every_case(const ReplayContext& context, Words& words) {
  const CaseOptions& given = context.request.options.cases;
  const auto& [problem, config, suite] = context.selection;
  if (problem->contract && config.name != kOwnConfig) words.add("--config", config.name);
  if (problem->contract && !given.dtype.empty()) words.add("--dtype", given.dtype);
  if (given.changes_a_case()) {
    for (const std::string& id : given.ids) words.add("--case", id);
    for (const std::string& shape : given.shapes) words.add("--shape", shape);
    for (const std::string& param : given.params) words.add("--param", param);
    if (!given.distribution.empty()) words.add("--distribution", given.distribution);
    return;
  }
  if (given.ids.empty()) return words.add("--suite", suite);
  for (const Case& spec : config.cases) words.add("--case", spec.id);
}

void add_reference_options(const RunOptions& options, Words& words) {
  std::ranges::copy(reference_option_words(options), std::back_inserter(words.list));
  if (!options.cases.dtype.empty()) words.add("--dtype", options.cases.dtype);
  // A batch's configs are for its tasks alone.
  if (!options.cases.configs.empty() && !(options.reference.empty() && options.cases.tasks.empty()))
    words.add("--config", options.cases.configs.front());
}

void add_settings(const ReplayContext& context, const CaseJob& job, Words& words) {
  const RunOptions& options = context.request.options;
  const SubmissionSpec& submission = context.submission;
  const RunOptions defaults;
  const bool names_gpu = context.request.device.gpu.has_value();
  if (!submission.native() || names_gpu)
    words.add("--device", names_gpu ? options.device : context.device);
  if ((submission.needs_python() || job.problem->checks_in_python()) && !options.python.empty())
    words.add("--python", options.python);
  if (submission.native()) {
    for (const std::string& text : options.flags) words.add("--flags", text);
  }
  for (const auto& macro : submission.macros) words.add("--sweep", describe_combination({macro}));
  for (const std::string& variable : options.variables) words.add("--env", variable);
  words.add("--seed", std::to_string(job.run_seed));
  if (job.least_calls > 1) words.add("--calls", std::to_string(job.least_calls));
  if (options.timeout_s != defaults.timeout_s)
    words.add("--timeout", fmt::format("{}", options.timeout_s));
  if (options.memory_limit_mib != defaults.memory_limit_mib)
    words.add("--memory-limit", std::to_string(options.memory_limit_mib));
  if (context.sandboxed) words.list.emplace_back("--sandbox");
}

}  // namespace

std::string replay_command(const ReplayContext& context, const CaseJob& job, Replay kind) {
  const ProblemSpec& problem = *job.problem;
  const bool timed = job.is<Timed>() && (job.spec.timed || kind == Replay::kWithEarlierCases);
  Words words{{context.request.options.program, timed ? "run" : "check"}};
  std::ranges::copy(problem.arguments, std::back_inserter(words.list));
  if (problem.model) add_reference_options(context.request.options, words);
  if (kind == Replay::kWithEarlierCases) {
    add_every_case(context, words);
  } else if (problem.contract) {
    add_case(context, *problem.contract, job.spec, words);
  } else {
    words.add("--case", job.spec.id);
  }
  words.add("--submission", context.submission.argument);
  add_settings(context, job, words);
  if (kind == Replay::kSanitized) words.list.emplace_back("--sanitize");
  for (std::string& word : words.list) word = shell_quote(word);
  return join(words.list, " ");
}

}  // namespace kjudge
