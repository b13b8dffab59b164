#include "run/runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <memory>
#include <utility>

#include "code/reference_code.hpp"
#include "device/host_info.hpp"
#include "judge/case_result.hpp"
#include "judge/conclusion.hpp"
#include "judge/timing.hpp"
#include "judge/turn.hpp"
#include "run/problem_record.hpp"
#include "run/replay.hpp"
#include "submission/python.hpp"
#include "submission/python_syntax.hpp"
#include "submission/sandbox_policy.hpp"
#include "submission/submission_files.hpp"
#include "support/errors.hpp"
#include "support/home.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"
#include "support/utc_text.hpp"

namespace kjudge {
namespace {

using Side = ProcessSetup::Side;

std::optional<fs::path> find_sanitizer(const RunOptions& options) {
  if (!options.sanitize) return std::nullopt;
  if (auto path = find_cuda_tool("compute-sanitizer")) return path;
  throw MachineError("--sanitize needs compute-sanitizer, from the CUDA toolkit; put it on PATH");
}

bool checks_in_python(const Selection& selection) { return selection.problem->checks_in_python(); }

/// What the reference and its entries may read of a problem in a sandbox. Throws UsageError.
std::vector<fs::path> public_files(const ProblemSpec& problem) {
  std::vector<fs::path> files;
  if (!problem.public_folder.empty()) files = own_items_of(problem.public_folder);
  if (!problem.model) return files;
  files.emplace_back(problem.model->file.path);
  files.insert(files.end(), problem.model->files.begin(), problem.model->files.end());
  return files;
}

/// One file that the user has named, and that sets nothing for its whole process. Starting a
/// checker takes longer than most calibrations, so one checker serves such references in turn.
bool is_lone_reference(const ProblemSpec& problem) {
  const std::optional<ModelSpec>& model = problem.model;
  return model && model->takes_model_new && model->files.empty() && problem.public_folder.empty() &&
         problem.private_folder.empty() && !may_change_process(model->file.source);
}

std::optional<std::string> source_hash(const ProblemSpec& problem, std::string_view role,
                                       std::string_view device) {
  const ModuleSpec* module = problem.module(role, device);
  if (module == nullptr) return std::nullopt;
  if (problem.contract_sha256.empty()) return "";
  return sha256(problem.contract_sha256 + module->source_sha256);
}

}  // namespace

Record new_record(const Environment& machine, bool sandboxed, uint64_t seed, bool timed) {
  return {.run_id = fmt::format("{:016x}", unpredictable_seed()),
          .kjudge_version = std::string(version()),
          .started_at = utc_text(std::time(nullptr)),
          .seed = seed,
          .timing_method = timed ? timing_method(machine.device) : "none",
          .environment = machine,
          .sandboxed = sandboxed};
}

std::string describe_failure(const CaseResult& failed) {
  return fmt::format("{}: {}", verdict_name(failed.verdict), failed.message);
}

Runner::Runner(const Request& request, Machine& machine, Events& events)
    : request_(request),
      machine_(machine),
      events_(events),
      seed_(request.options.seed.empty() ? with_model_of(request.seed, machine.seed())
                                         : request.seed),
      sanitizer_(find_sanitizer(request.options)),
      environment_(open_environment()),
      selections_(open_selections()),
      monitor_(request.timed ? environment_.device_uuid : ""),
      builder_(build_order()),
      checker_([this] { return machine_.start(checker_setup()); }) {
  // With no Python entry, the compilers have been at work while PyTorch is imported.
  if (!has_python_entry() && needs_pytorch())
    environment_.pytorch = machine_.open_python(events_, Side::kChecker);
  try {
    if (selections_.front().config.cases.empty()) list_cases(selections_.front());
  } catch (const UsageError&) {  // closing a GPU is work on it, and others may be timing
    const GpuLock turn = machine_.take_turn(GpuLock::Use::kChecking, events_);
    checker_.end();
    throw;
  }
}

/// Nothing if the problem needs what this machine lacks. Others may have held the memory for it.
std::optional<std::vector<Workload>> Runner::ask_for_workloads(const ModelSpec& model,
                                                               std::string_view name) {
  for (const GpuLock::Use use : {GpuLock::Use::kChecking, GpuLock::Use::kWhole}) {
    const Turn turn(machine_.take_turn(use, events_), checker_);
    if (use == GpuLock::Use::kWhole) machine_.end_spare_processes();
    try {
      checker_.get().allow({request_.options.timeout_s, static_cast<int64_t>(host_free_bytes())});
      return required(checker_.get().ask(ListWorkloads{model, model_seed(seed_)}).workloads);
    } catch (const Failure& failure) {
      if (failure.report.verdict != Verdict::kSkipped)
        throw UsageError(fmt::format("{}: {}", printable(name), failure.what()));
      if (!failure.report.unclear) break;
    }
  }
  return std::nullopt;
}

/// The checker lists them, since that runs the problem's own code. A problem that needs what this
/// machine lacks gets one case, which is then skipped with the reason.
void Runner::list_cases(Selection& selection) {
  const std::optional<ModelSpec>& model = selection.problem->model;
  if (!model) return;
  std::optional<std::vector<Workload>> found;
  if (!environment_.pytorch.empty()) found = ask_for_workloads(*model, selection.problem->name);
  const bool listed = found.has_value();
  std::vector<Workload> workloads = std::move(found).value_or(std::vector<Workload>(1));
  if (workloads.empty())
    throw UsageError(fmt::format("{} has no cases", printable(selection.problem->name)));
  workloads.front().varied &= listed;
  selection.config.cases = reference_cases(workloads, model->non_finite);
  if (listed) selection = select_cases({selection}, request_.options.cases, usual_suite()).front();
}

std::string Runner::usual_suite() const { return environment_.device == "cuda" ? "full" : "quick"; }

bool Runner::has_python_entry() const {
  return std::ranges::any_of(request_.submissions, &SubmissionSpec::needs_python);
}

/// Not if no submission even parses, since opening it takes seconds.
bool Runner::needs_pytorch() const {
  const auto may_run = [&](const SubmissionSpec& submission) {
    if (submission.kind != SubmissionSpec::Kind::kPython) return true;
    return machine_.has_python() ||
           !find_syntax_error(machine_.interpreter(), submission.argument, submission.name);
  };
  return (std::ranges::any_of(request_.problems, checks_in_python) ||
          std::ranges::any_of(request_.submissions, &SubmissionSpec::needs_python)) &&
         std::ranges::any_of(request_.submissions, may_run);
}

Environment Runner::open_environment() {
  Environment environment = machine_.environment();
  const std::vector<SubmissionSpec>& submissions = request_.submissions;
  const bool python_checker = std::ranges::any_of(request_.problems, checks_in_python);
  const bool python_workers = std::ranges::all_of(submissions, &SubmissionSpec::needs_python);
  if (!machine_.has_python() && (python_checker || python_workers)) {
    const GpuLock turn = machine_.take_turn(GpuLock::Use::kChecking, events_);
    machine_.end_spare_processes([&](const ProcessSetup& spare) {
      return !spare.python && (spare.side == Side::kChecker ? python_checker : python_workers);
    });
  }
  if (has_python_entry() && needs_pytorch()) environment.pytorch = machine_.open_python(events_);
  return environment;
}

/// The problem as the other processes get it: its modules built, and its Python snapshot taken.
ProblemPtr Runner::prepare(const ProblemSpec& problem) {
  const ModuleSpec* reference = problem.module("reference", environment_.device);
  if (reference != nullptr && reference->library.empty())
    events_.progress("building the task's reference and baseline");
  ProblemSpec ready =
      machine_.modules().with_libraries(for_submissions(problem, request_), environment_);
  if (ready.model) {
    PythonFile& file = ready.model->file;
    if (machine_.sandboxed() && request_.problems.size() == 1 && is_lone_reference(problem))
      lone_snapshot_.emplace(machine_.lone_references());
    const fs::path& folder = (lone_snapshot_ ? *lone_snapshot_ : scratch_).path();
    file.snapshot = folder / (ready.config.sha256 + ".py");
    write_file_atomically(file.snapshot, std::exchange(file.source, {}));
  }
  return std::make_shared<const ProblemSpec>(std::move(ready));
}

std::vector<Selection> Runner::open_selections() {
  const CaseOptions& options = request_.options.cases;
  std::vector<Selection> chosen = select_cases(request_.problems, options, usual_suite());
  for (size_t i = 0; i < chosen.size(); ++i) {
    Selection& selection = chosen[i];
    selection.problem = prepare(*selection.problem);
    if (!options.suite.empty() || selection.suite == "custom" || options.configs.empty()) continue;
    if (selection.problem->model) continue;  // a reference's config names no suites
    // A mistyped suite in someone's config would otherwise drop its case without a word.
    const Config& whole = request_.problems[i].config;
    const int64_t left_out = std::ssize(whole.cases) - std::ssize(selection.config.cases);
    if (left_out == 0 || whole.name == kOwnConfig) continue;
    events_.notice(fmt::format("the suite {} leaves out {} of {}, whose suites are: {}",
                               selection.suite, counted(left_out, "case"), whole.name,
                               join(suite_names(whole), ", ")));
  }
  return chosen;
}

BuildOrder Runner::build_order() {
  const ProcessSetup setup = machine_.process_setup(Side::kWorker, !environment_.pytorch.empty());
  BuildOrder order{.submissions = request_.submissions,
                   .machine = environment_,
                   .user_flags = compiler_flags(request_.options),
                   .python = setup.python,
                   .sandbox = setup.sandbox};
  if (std::ranges::any_of(order.submissions, &SubmissionSpec::needs_python))
    order.interpreter = machine_.interpreter();
  const ProblemSpec& problem = *selections_.front().problem;
  if (std::optional<ModelSpec> model = problem.model) {
    model->file.snapshot.clear();  // which a build's sandbox does not show
    order.reference = format_model(*model);
  }
  if (!order.sandbox) return order;
  show_flags(*order.sandbox, order.user_flags);

  for (const Selection& selection : selections_)
    order.sandbox->hide(selection.problem->private_folder);
  for (SubmissionSpec& submission : order.submissions) {
    if (!submission.files.empty()) continue;  // a batch has found them
    submission.files =
        submission.native() ? headers_beside(submission.argument) : public_files(problem);
    if (submission.is_file()) submission.files.emplace_back(submission.argument);
  }
  return order;
}

/// All that a checker reads. Outside a sandbox a reference can import any file, so there is no such
/// list.
std::string Runner::problems_key() const {
  std::string key;
  for (const Selection& selection : selections_) {
    const ProblemSpec& problem = *selection.problem;
    if (problem.model && !machine_.sandboxed()) return "";
    if (problem.model)
      key += problem.model->file.path + problem.config.sha256 + problem.model->baseline;
    key += hash_files(public_files(problem), "/");
    for (const ModuleSpec& module : problem.modules) key += module.library + '\n';
  }
  return key;
}

ProcessSetup Runner::checker_setup() {
  ProcessSetup setup =
      machine_.process_setup(Side::kChecker, std::ranges::any_of(selections_, checks_in_python));
  setup.problems = checker_problems_ = problems_key();
  if (!setup.sandbox) return setup;
  if (lone_snapshot_) {
    setup.takes_any_lone_reference = true;
    setup.sandbox->show(machine_.lone_references());
    return setup;
  }
  for (const Selection& selection : selections_) {
    const ProblemSpec& problem = *selection.problem;
    for (const fs::path& file : public_files(problem)) setup.sandbox->show(file);
    if (problem.model) setup.sandbox->show(problem.model->file.snapshot);
    for (const char* role : {"reference", "baseline"}) {
      if (const ModuleSpec* module = problem.module(role, environment_.device))
        setup.sandbox->show(module->library);
    }
  }
  return setup;
}

ProcessSetup Runner::worker_setup(const std::vector<Contender>& contenders) {
  const auto needs_python = [](const Contender& one) { return one.submission.needs_python(); };
  const auto is_file = [](const Contender& one) { return one.submission.is_file(); };
  ProcessSetup setup =
      machine_.process_setup(Side::kWorker, std::ranges::any_of(contenders, needs_python));
  if (!setup.sandbox) return setup;
  Sandbox& sandbox = *setup.sandbox;
  show_flags(sandbox, compiler_flags(request_.options));
  for (const Selection& selection : selections_) {
    sandbox.hide(selection.problem->private_folder);
    if (const std::optional<ModelSpec>& model = selection.problem->model) {
      sandbox.show(model->file.snapshot);
      sandbox.show(model->file.path);
      for (const std::string& file : model->files) sandbox.show(file);
    }
  }
  for (const auto& [submission, built] : contenders) {
    sandbox = with_files_of(std::move(sandbox), submission);
    sandbox.show(submission.library);
    sandbox.show(submission.python.snapshot);
    for (const Selection& selection : selections_) {
      if (submission.kind == SubmissionSpec::Kind::kPeer) sandbox.show(selection.problem->peer);
    }
    if (built.own_cache.empty() || !setup.python) continue;
    // The cache outlasts the run, so a rival in the same worker must not be able to write to it.
    if (std::ranges::count_if(contenders, is_file) > 1) {
      sandbox.show(built.own_cache);
    } else {
      sandbox.allow_writing(built.own_cache);
    }
    keep_builds_in(built.own_cache, *setup.python);
  }
  return setup;
}

Record Runner::new_record() const {
  return kjudge::new_record(environment_, machine_.sandboxed(), seed_, request_.timed);
}

Contender Runner::build(const Selection& selection, size_t index) {
  Contender contender{builder_.submission(index)};
  SubmissionSpec& submission = contender.submission;
  events_.progress("building " + submission.name);
  Built& built = contender.built = builder_.get(index);
  if (submission.kind == SubmissionSpec::Kind::kOurs)
    built = machine_.modules().get(*selection.problem, submission.name, environment_);
  if (built.record.author.empty()) {
    built.record.author = submission.author.empty() ? "anonymous" : submission.author;
    built.record.has_prompt = has_prompt(submission.argument);
  }
  submission.library = built.module;
  submission.python = built.python;
  return contender;
}

CaseJob Runner::job(const Selection& selection, const Case& spec, const JobMode& mode) const {
  return {.problem = selection.problem,
          .spec = spec,
          .mode = mode,
          .run_seed = seed_,
          .least_calls = request_.options.calls,
          .timeout_s = request_.options.timeout_s};
}

Supervisor Runner::supervise(const std::vector<Contender>& contenders,
                             const std::vector<std::string>& tool) {
  ProcessSetup setup = worker_setup(contenders);
  setup.tool = tool;
  std::vector<SubmissionSpec> submissions;
  submissions.reserve(contenders.size());
  for (const Contender& contender : contenders) submissions.push_back(contender.submission);
  return {{checker_, [this, setup] { return machine_.start(setup); },
           request_.options.memory_limit_mib << 20, gpu_turns()},
          std::move(submissions)};
}

void Runner::judge(const Selection& selection, const Contender& contender, bool timed,
                   Result& result) {
  const auto& [submission, built] = contender;
  const ProblemSpec& problem = *selection.problem;
  if (!built.warnings.empty())
    events_.notice(fmt::format("building {}:\n{}", built.record.name, built.warnings));
  result = {.task = problem.name,
            .submission = built.record,
            .suite = selection.suite,
            .config = selection.config.name,
            .config_sha256 = selection.config.sha256,
            .reference_sha256 = source_hash(problem, "reference", environment_.device),
            .baseline_sha256 = source_hash(problem, "baseline", environment_.device),
            .edge_checks = std::ranges::count(selection.config.cases, false, &Case::timed) > 0};
  for (const Case& spec : selection.config.cases) result.not_run.push_back(spec.id);
  note_problem(selection, result);
  if (built.error) {
    result.verdict = Verdict::kCompileError;
    result.message = *built.error;
    return;
  }
  conclude(result);  // "cut short" stands if the wait for the GPU is interrupted

  const std::string place = fmt::format("{}, {}: ", problem.name, submission.name);
  SubmissionJob whole{
      .fail_fast = request_.options.fail_fast,
      // A paired timing checks its two untimed, in a request that is timed, and reports no kernel.
      .find_own_kernel =
          submission.kind == SubmissionSpec::Kind::kPython && timed == request_.timed,
      .list_kernels = request_.options.kernels == true && environment_.device == "cuda",
      .sanitizer = sanitizer_,
      .supervise = [&](const auto& tool) { return supervise({contender}, tool); },
      .progress = [&](const std::string& activity) { events_.progress(place + activity); },
      .replay = [&](const CaseJob& one,
                    Replay kind) { return replay(selection, contender, one, kind); }};
  for (const Case& spec : selection.config.cases)
    whole.cases.push_back(job(selection, spec, timed ? JobMode(Timed()) : CheckOnly()));
  judge_submission(whole, result);
  if (!request_.digest_answers) return;
  const Turn turn(machine_.take_turn(GpuLock::Use::kChecking, events_), checker_);
  add_answers(checker_, whole.cases.front(), result);
}

GpuTurns Runner::gpu_turns() {
  const auto tenants = [this] { return GpuTenant::count(environment_.device_uuid); };
  return {.take = [this](GpuLock::Use use) { return machine_.take_turn(use, events_); },
          .tenants = tenants,
          .make_room = [this] { machine_.end_spare_processes(); },
          .after_timing = [=, this] { monitor_.read(tenants()); }};
}

void Runner::release_checker() {
  if (!checker_.running()) return;
  const GpuLock lock = machine_.take_turn(GpuLock::Use::kChecking, events_);
  machine_.keep_warm(checker_.release(), checker_problems_);
}

std::string Runner::replay(const Selection& selection, const Contender& contender,
                           const CaseJob& job, Replay kind) const {
  return replay_command(
      {request_, selection, contender.submission, environment_.device, machine_.sandboxed()}, job,
      kind);
}

}  // namespace kjudge
