#include "run/request.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <random>
#include <set>

#include "run/reference_options.hpp"
#include "run/sweep.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

uint64_t parse_seed(std::string_view text) {
  if (const std::optional<uint64_t> seed = parse_whole(text)) return *seed;
  throw UsageError(fmt::format("--seed is {}, but must be a whole number from 0 to {}",
                               in_quotes(text), UINT64_MAX));
}

void check_limits(const RunOptions& options) {
  constexpr int64_t kMostMib = int64_t{1} << 30;
  if (!(options.timeout_s > 0)) throw UsageError("--timeout must be a positive number of seconds");
  if (options.memory_limit_mib < 1 || options.memory_limit_mib > kMostMib) {
    throw UsageError(fmt::format("--memory-limit must be from 1 to {} MiB", kMostMib));
  }
  if (options.calls < 0) throw UsageError("--calls must not be negative");
  passed_variables(options);
}

/// A source file solves one task, so judging it on all of them is never what was meant.
std::vector<ProblemPtr> guess_task(const std::vector<SubmissionSpec>& submissions,
                                   const Catalog& catalog) {
  std::vector<ProblemPtr> guessed;
  for (const SubmissionSpec& submission : submissions) {
    if (!submission.is_file()) continue;
    const ProblemPtr guess = catalog.guess(submission.argument);
    if (!guess || (!guessed.empty() && guess != guessed.front())) {
      throw UsageError(fmt::format("name the task that {} solves; `kjudge list` shows the tasks",
                                   in_quotes(submission.argument)));
    }
    guessed = {guess};
  }
  return guessed;
}

/// Those that came with the problem; else our optimized kernels, or the baselines if one is
/// lacking.
std::vector<std::string> default_submissions(const std::vector<Selection>& problems) {
  const ProblemSpec& first = *problems.front().problem;
  if (!first.entries.empty()) return first.entries;
  if (first.model && !first.model->takes_model_new) return {"torch:eager"};
  const auto has = [&](std::string_view role) {
    return std::ranges::count(first.modules, role, &ModuleSpec::role) > 0;
  };
  if (first.model) {
    throw UsageError(
        "--reference needs a --submission: a .cu, .cpp or .py file, torch:eager or torch:compile");
  }
  if (first.checks_in_python() && !has("baseline") && !has("optimized")) return {"torch:eager"};
  const bool optimized = std::ranges::all_of(problems, [](const Selection& one) {
    return std::ranges::count(one.problem->modules, "optimized", &ModuleSpec::role) > 0;
  });
  return {optimized ? "optimized" : "baseline"};
}

void check_fit(const ProblemSpec& problem, const SubmissionSpec& submission) {
  if (submission.kind == SubmissionSpec::Kind::kOurs && !problem.contract) {
    throw UsageError(
        "against a PyTorch reference, a submission is a .cu, .cpp or .py file, torch:eager or "
        "torch:compile");
  }
  if (submission.kind == SubmissionSpec::Kind::kPeer && !problem.checks_in_python() &&
      problem.peer.empty()) {
    throw UsageError(
        fmt::format("{} needs the task in PyTorch, and {} has no peer.py; submit a .py file",
                    submission.name, problem.name));
  }
}

void warn_of_other_task(const Request& request, const Catalog& catalog, Events& events) {
  if (request.problems.front().problem->model) return;  // it may well be a task's operator
  std::set<std::string> warned;
  for (const SubmissionSpec& submission : request.submissions) {
    const ProblemPtr guess = submission.native() ? catalog.guess(submission.argument) : nullptr;
    if (!guess || std::ranges::count(request.problems, guess, &Selection::problem) > 0) continue;
    if (!warned.insert(submission.argument).second) continue;  // a sweep repeats its file
    events.notice(fmt::format("{} names the task {}, which is not the one being judged",
                              in_quotes(submission.name), guess->name));
  }
}

}  // namespace

uint64_t unpredictable_seed() {
  std::random_device source;
  return uint64_t{source()} << 32 | source();
}

ProblemSpec for_submissions(ProblemSpec problem, const Request& request) {
  problem.for_kj_solve =
      problem.model && std::ranges::any_of(request.submissions, &SubmissionSpec::has_kj_solve);
  return problem;
}

std::vector<std::string> compiler_flags(const RunOptions& options) {
  std::vector<std::string> flags;
  for (const std::string& text : options.flags)
    std::ranges::copy(split_words(text), std::back_inserter(flags));
  return flags;
}

std::vector<std::string> passed_variables(const RunOptions& options) {
  std::vector<std::string> variables;
  for (const std::string& given : options.variables) {
    const std::string name = given.substr(0, given.find('='));
    if (!is_identifier(name))
      throw UsageError(fmt::format("--env {}: write NAME or NAME=VALUE", in_quotes(given)));
    if (name == given && std::getenv(name.c_str()) == nullptr)
      throw UsageError(fmt::format("--env {0}: it is not set here; write --env {0}=VALUE", name));
    variables.push_back(name == given ? name + '=' + environment_value(name.c_str()) : given);
  }
  return variables;
}

Request make_request(const RunOptions& options, std::vector<Selection> problems,
                     std::vector<SubmissionSpec> submissions) {
  check_limits(options);
  for (Selection& selection : problems) {
    selection = with_reference_options(std::move(selection), options);
    const std::optional<ModelSpec>& model = selection.problem->model;
    for (SubmissionSpec& submission : submissions) {
      if (model && submission.native()) submission.entry_point = model->entry_point;
      check_fit(*selection.problem, submission);
    }
  }
  select_cases(problems, options.cases, "");
  DeviceChoice device = choose_device(options, submissions);
  return {.options = options,
          .problems = std::move(problems),
          .submissions = std::move(submissions),
          .device = std::move(device),
          .seed = options.seed.empty() ? unpredictable_seed() : parse_seed(options.seed)};
}

Request make_request(const RunOptions& options, Events& events, bool in_pairs) {
  Catalog catalog(options.cases.task_folders);
  std::vector<ProblemPtr> named = named_problems(options, catalog);
  std::vector<SubmissionSpec> submissions = find_submissions(options.submissions, in_pairs);
  if (named.empty() && options.cases.configs.empty()) named = guess_task(submissions, catalog);
  std::vector<Selection> problems = load_cases(std::move(named), options.cases, catalog);
  if (submissions.empty()) submissions = find_submissions(default_submissions(problems));

  for (SubmissionSpec& submission : submissions) submission.author = options.author;
  if (!compiler_flags(options).empty() &&
      std::ranges::none_of(submissions, &SubmissionSpec::native))
    throw UsageError("--flags applies to .cu and .cpp files, and no --submission is one");
  submissions = swept(std::move(submissions), options.sweep, compiler_flags(options));
  Request request = make_request(options, std::move(problems), std::move(submissions));
  warn_of_other_task(request, catalog, events);
  return request;
}

}  // namespace kjudge
