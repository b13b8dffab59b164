#include "cli/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <random>

#include "cli/device_choice.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

uint64_t parse_seed(std::string_view text) {
  uint64_t seed = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), seed);
  if (error != std::errc() || end != text.end()) {
    throw UsageError(fmt::format("--seed is {}, but must be a whole number from 0 to {}",
                                 in_quotes(text), UINT64_MAX));
  }
  return seed;
}

void check_limits(const Options& options) {
  constexpr int64_t kMostMib = int64_t{1} << 30;
  if (!(options.timeout_s > 0)) throw UsageError("--timeout must be a positive number of seconds");
  if (options.memory_limit_mib < 1 || options.memory_limit_mib > kMostMib) {
    throw UsageError(fmt::format("--memory-limit must be from 1 to {} MiB", kMostMib));
  }
  if (options.calls < 0) throw UsageError("--calls must not be negative");
}

/// A source file solves one task, so judging it on all of them is never what was meant.
void name_the_task(CaseOptions& cases, const std::vector<Submission>& submissions) {
  if (!cases.tasks.empty() || !cases.configs.empty()) return;
  const Task* task = nullptr;
  for (const Submission& submission : submissions) {
    if (submission.builtin()) continue;
    const Task* guess = guess_task(submission.argument);
    if (guess == nullptr || (task != nullptr && guess != task)) {
      throw UsageError(fmt::format("name the task that {} solves; `kjudge list` shows the tasks",
                                   in_quotes(submission.argument)));
    }
    task = guess;
  }
  if (task != nullptr) cases.tasks = {task->name};
}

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

uint64_t unpredictable_seed() {
  std::random_device source;
  return uint64_t{source()} << 32 | source();
}

Plan::Plan(Options given) : options(std::move(given)) {
  check_limits(options);
  seed = options.seed.empty() ? unpredictable_seed() : parse_seed(options.seed);
  for (const std::string& name : options.cases.tasks) {
    if (!device_for_source(name)) continue;
    throw UsageError(fmt::format("{} is not a task; write TASK --submission {}", in_quotes(name),
                                 shell_quote(name)));
  }
  if (options.submissions.empty()) options.submissions = {"optimized"};
  submissions = find_submissions(options.submissions);
  for (const std::string& text : options.flags)
    std::ranges::copy(split_words(text), std::back_inserter(flags));
  if (!flags.empty() && std::ranges::all_of(submissions, &Submission::builtin)) {
    throw UsageError("--flags applies to source files, and no --submission is one");
  }
  name_the_task(options.cases, submissions);
  configs = load_configs(options.cases);
  select_cases(configs, options.cases, "");
  setup = choose_device(options.device, submissions);
  setup.memory_limit_bytes = options.memory_limit_mib << 20;
}

std::vector<Selection> Plan::selections() const {
  return select_cases(configs, options.cases, setup.device == "cuda" ? "full" : "quick");
}

CaseJob Plan::job(const Selection& selection, const Case& spec, bool timed) const {
  return {.task = selection.config.task->name,
          .spec = spec,
          .run_seed = seed,
          .timed = timed,
          .least_calls = options.calls,
          .timeout_s = options.timeout_s};
}

std::string Plan::replay(const Selection& selection, const Submission& submission,
                         const CaseJob& job, bool sanitized) const {
  const Options defaults;
  std::vector<std::string> words{options.program, job.timed && job.spec.timed ? "run" : "check",
                                 job.task};
  const auto add = [&](const char* option, const std::string& value) {
    if (value.starts_with('-')) return words.push_back(fmt::format("{}={}", option, value));
    words.insert(words.end(), {option, value});
  };
  add("--submission", submission.argument);
  if (submission.builtin() || setup.gpu) add("--device", setup.gpu ? options.device : setup.device);
  if (!submission.builtin()) {
    for (const std::string& text : options.flags) add("--flags", text);
  }
  add_case_words(selection.config, options.cases, job.spec, words);
  add("--seed", std::to_string(seed));
  if (job.least_calls > 1) add("--calls", std::to_string(job.least_calls));
  if (options.timeout_s != defaults.timeout_s)
    add("--timeout", fmt::format("{}", options.timeout_s));
  if (options.memory_limit_mib != defaults.memory_limit_mib) {
    add("--memory-limit", std::to_string(options.memory_limit_mib));
  }
  if (sanitized) words.emplace_back("--sanitize");
  for (std::string& word : words) word = shell_quote(word);
  return join(words, " ");
}

}  // namespace kjudge
