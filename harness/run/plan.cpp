#include "run/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "cli/console.hpp"
#include "run/device_choice.hpp"
#include "submission/python.hpp"
#include "submission/sandbox_policy.hpp"
#include "submission/submission_files.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

uint64_t parse_seed(std::string_view text) {
  if (const std::optional<uint64_t> seed = parse_whole(text)) return *seed;
  throw UsageError(fmt::format("--seed is {}, but must be a whole number from 0 to {}",
                               in_quotes(text), UINT64_MAX));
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
void name_the_task(CaseOptions& cases, const std::vector<SubmissionSpec>& submissions) {
  if (!cases.tasks.empty() || !cases.configs.empty()) return;
  const Task* task = nullptr;
  for (const SubmissionSpec& submission : submissions) {
    if (!submission.is_file()) continue;
    const Task* guess = guess_task(submission.argument);
    if (guess == nullptr || (task != nullptr && guess != task)) {
      throw UsageError(fmt::format("name the task that {} solves; `kjudge list` shows the tasks",
                                   in_quotes(submission.argument)));
    }
    task = guess;
  }
  if (task != nullptr) cases.tasks = {task->name};
}

/// An added task need have no optimized kernel.
bool lacks_optimized(const Config& config) {
  const Task& task = *config.task;
  return !task.folder.empty() && !find_task_source(task, "optimized", "cuda") &&
         !find_task_source(task, "optimized", "cpu");
}

void check_peers(const std::vector<Config>& configs,
                 const std::vector<SubmissionSpec>& submissions) {
  const auto peer =
      std::ranges::find(submissions, SubmissionSpec::Kind::kPeer, &SubmissionSpec::kind);
  for (const Config& config : configs) {
    if (config.task->folder.empty() || peer == submissions.end()) continue;
    throw UsageError(fmt::format("{} knows only the built-in tasks; for {}, submit a .py file",
                                 peer->name, config.task->name));
  }
}

void warn_of_other_task(const std::vector<Config>& configs,
                        const std::vector<SubmissionSpec>& submissions) {
  for (const SubmissionSpec& submission : submissions) {
    const Task* guess = submission.native() ? guess_task(submission.argument) : nullptr;
    if (guess == nullptr || std::ranges::count(configs, guess, &Config::task) > 0) continue;
    notify(fmt::format("{} names the task {}, which is not the one being judged",
                       in_quotes(submission.name), guess->name));
  }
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
    if (!device_for_source(name) && !name.ends_with(".py")) continue;
    throw UsageError(fmt::format("{} is not a task; write TASK --submission {}", in_quotes(name),
                                 shell_quote(name)));
  }
  reference = plan_reference(options);
  const bool by_default = options.submissions.empty();
  if (by_default) options.submissions = {"optimized"};
  submissions = find_submissions(options.submissions, /*may_repeat=*/options.in_pairs);
  for (const std::string& text : options.flags)
    std::ranges::copy(split_words(text), std::back_inserter(flags));
  if (!flags.empty() && std::ranges::none_of(submissions, &SubmissionSpec::native)) {
    throw UsageError("--flags applies to .cu and .cpp files, and no --submission is one");
  }
  if (!reference) {
    name_the_task(options.cases, submissions);
    configs = load_configs(options.cases);
    if (by_default && std::ranges::any_of(configs, lacks_optimized))
      submissions = find_submissions(options.submissions = {"baseline"});
    warn_of_other_task(configs, submissions);
    check_peers(configs, submissions);
  } else if (std::ranges::all_of(submissions, &SubmissionSpec::needs_python)) {
    configs = {reference->config};
  } else {
    throw UsageError(
        "against a PyTorch reference, a submission is a .py file, torch:eager or torch:compile");
  }
  select_cases(configs, options.cases, "");
  setup = choose_device(options.device, submissions);
  setup.memory_limit_bytes = options.memory_limit_mib << 20;
}

void Plan::find_own_files() {
  for (SubmissionSpec& submission : submissions) {
    if (reference) submission.files = reference_files(*reference);
    if (submission.native()) submission.files = headers_beside(submission.argument);
    if (submission.is_file()) submission.files.emplace_back(submission.argument);
  }
}

void Plan::open() {
  if (!machine.device.empty()) return;
  if (options.sandbox.value_or(false)) {
    find_own_files();
    setup.sandbox = open_sandbox(flags);
  }
  native_worker_ = open_first_worker(setup);
  machine = native_worker_->environment();
  build_added_tasks();
  if (std::ranges::all_of(submissions, &SubmissionSpec::needs_python)) native_worker_.reset();
  if (std::ranges::any_of(submissions, &SubmissionSpec::needs_python)) open_python();
  if (setup.sandbox) end_spare_workers();  // which can see no submission
}

void Plan::open_python() {
  show_progress("starting PyTorch");
  python_ = python_launch(options.python, machine, BuildCache::from_environment());
  if (setup.sandbox) show_python(*setup.sandbox, *python_);
  WorkerSetup hosted = setup;
  hosted.python = python_;
  python_worker_ = std::make_unique<WorkerProcess>(hosted);
  machine = python_worker_->environment();
}

void Plan::build_added_tasks() {
  std::vector<const Task*> tasks;
  for (const Config& config : configs) {
    if (!config.task->folder.empty()) tasks.push_back(config.task);
  }
  if (tasks.empty()) return;
  show_progress("building the task's reference and baseline");
  const bool optimized = std::ranges::count(submissions, "optimized", &SubmissionSpec::name) > 0;
  added_ = std::make_shared<TaskModules>(tasks, optimized, machine);
  if (!setup.sandbox) return;
  for (const Task* task : tasks) setup.sandbox->hide(task->folder);
  for (const auto& [key, built] : added_->builds()) {
    if (key.second != "optimized") setup.sandbox->show(built.module);
  }
}

void Plan::open_like(const Plan& opened) {
  added_ = opened.added_;
  setup = opened.setup;
  machine = opened.machine;
  if (std::ranges::any_of(submissions, &SubmissionSpec::needs_python)) {
    python_ = opened.python_;
  } else {
    machine.pytorch.clear();
  }
}

std::unique_ptr<WorkerProcess> Plan::take_worker(const SubmissionSpec& submission) {
  return std::move(submission.needs_python() ? python_worker_ : native_worker_);
}

void Plan::end_spare_workers() {
  native_worker_.reset();
  python_worker_.reset();
}

WorkerSetup Plan::setup_for(const SubmissionSpec& submission, const Built& built) const {
  WorkerSetup own = setup;
  if (submission.needs_python()) own.python = python_;
  own.admit(submission, built);
  return own;
}

GpuLock Plan::lock_gpu(bool timed) {
  return {machine.device_uuid, timed ? GpuLock::Use::kTiming : GpuLock::Use::kChecking, [&] {
            // The other would count them as users of its GPU, and they have sized themselves by
            // the memory that it left.
            end_spare_workers();
            show_progress(kWaitingForGpu);
          }};
}

void Plan::show(std::string_view activity) const {
  if (!options.quiet) show_progress(activity);
}

BuildOrder Plan::build_order() const {
  return {.submissions = submissions,
          .machine = machine,
          .user_flags = flags,
          .python = python_,
          .reference = reference ? reference->reference.path : "",
          .sandbox = setup.sandbox,
          .added = added_ ? added_->builds() : TaskModules::Builds()};
}

std::vector<Selection> Plan::selections() const {
  std::vector<Selection> chosen =
      select_cases(configs, options.cases, setup.device == "cuda" ? "full" : "quick");
  // A mistyped suite in someone's config would otherwise drop its case without a word.
  for (size_t i = 0;
       i < chosen.size() && options.cases.suite.empty() && chosen[i].suite != "custom"; ++i) {
    const int64_t left_out = std::ssize(configs[i].cases) - std::ssize(chosen[i].config.cases);
    if (left_out == 0 || options.quiet || configs[i].name == "builtin") continue;
    notify(fmt::format("the suite {} leaves out {} of {}, whose suites are: {}", chosen[i].suite,
                       counted(left_out, "case"), configs[i].name,
                       join(suite_names(configs[i]), ", ")));
  }
  return chosen;
}

CaseJob Plan::job(const Selection& selection, const Case& spec, bool timed) const {
  const Task& task = *selection.config.task;
  return {.task = task.name,
          .added = task.folder.empty() ? std::nullopt : std::optional(added_->for_worker(task)),
          .reference = reference ? std::optional(reference->reference) : std::nullopt,
          .spec = spec,
          .run_seed = seed,
          .timed = timed,
          .least_calls = options.calls,
          .timeout_s = options.timeout_s};
}

}  // namespace kjudge
