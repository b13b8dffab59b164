#include "batch/batch_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <iterator>
#include <memory>
#include <set>
#include <utility>

#include "batch/authors.hpp"
#include "batch/contest_entries.hpp"
#include "batch/git.hpp"
#include "batch/shard.hpp"
#include "formats/problem_set.hpp"
#include "run/reference_options.hpp"
#include "submission/build_cache.hpp"
#include "submission/submission_files.hpp"
#include "support/errors.hpp"
#include "support/home.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"
#include "support/utc_text.hpp"

namespace kjudge {
namespace {

constexpr std::string_view kChanged = "changed";

bool hides_cases(const std::vector<Selection>& selections, const ContestProblem* given) {
  return (given != nullptr && std::ranges::any_of(given->resized, &ResizedReference::hidden)) ||
         std::ranges::any_of(selections, [](const Selection& one) {
           return std::ranges::any_of(one.config.cases, &Case::hidden);
         });
}

void add_problems(const fs::path& root, Catalog& catalog, Events& events) {
  ProblemSet set = find_problem_set(root);
  if (set.size() == 0 && set.left_out.empty() && !fs::is_directory(root))
    throw UsageError(fmt::format("--problems {} is no folder", printable(root.string())));
  for (ProblemSpec& problem : set.problems) catalog.add(std::move(problem));
  if (!set.left_out.empty())
    events.notice("problems left out:\n  " + first_few(set.left_out, 5, "\n  "));
}

Tree search_tree(const BatchOptions& batch, const Contest& contest, const Catalog& catalog,
                 Events& events) {
  const fs::path root = batch.folder;
  // A root that no compiler can take would otherwise be every author's compile_error.
  check_native_path(fs::absolute(root), printable(fs::absolute(root).string()));
  Tree tree = find_items(root, catalog);
  assign_problems(tree, contest, catalog);
  if (!tree.left_out.empty()) {
    const size_t shown = batch.dry_run ? tree.left_out.size() : 5;
    events.notice("left out:\n  " + first_few(tree.left_out, shown, "\n  "));
  }
  // A contest starts with no entries, and a pull request may bring none.
  if (tree.items.empty() && batch.since.empty() && batch.comment.empty() && !batch.prune) {
    throw UsageError(fmt::format(
        "{} holds no submission. A batch takes AUTHOR/TASK.cu, .cpp or .py, contest folders such "
        "as S1/ID/, and KernelBench's level_L_problem_P_sample_N_kernel.py",
        printable(root.string())));
  }
  check_problems(tree, batch.problems);
  for (const std::string& warning : name_authors(tree, batch.authors)) events.notice(warning);
  // A record would give all names that are not UTF-8 the same replacement characters.
  for (BatchItem& item : tree.items) item.author = printable(item.author);
  return tree;
}

/// Throws if the stored record names another author. Otherwise a rerun without --authors would
/// replace every name with its folder's.
void check_author(const BatchItem& item, const Record& record) {
  for (const Result& result : record.results) {
    if (result.submission.author == item.author) continue;
    throw UsageError(fmt::format(
        "the record of {} names {} as its author; give --authors as before, or --authors layout to "
        "name everyone after their folder",
        in_quotes(item.id), in_quotes(result.submission.author)));
  }
}

/// Throws if --out lies inside a submission or a task. Each new record would then change that
/// folder's fingerprint, and the batch would never be finished.
void check_out_folder(const Tree& tree, const Catalog& catalog, const fs::path& out) {
  fs::path existing = fs::absolute(out).lexically_normal();
  for (std::error_code ignored; !fs::exists(existing, ignored);) existing = existing.parent_path();
  for (const BatchItem& item : tree.items) {
    if (item.is_folder() && stays_within(existing, item.path))
      throw UsageError(fmt::format("--out lies inside the submission {}", in_quotes(item.id)));
  }
  for (const ProblemPtr& task : catalog.tasks()) {
    if (!task->private_folder.empty() && stays_within(existing, task->private_folder))
      throw UsageError(fmt::format("--out lies inside the folder of the task {}", task->name));
  }
}

}  // namespace

Verdict verdict_of(const Record& record) {
  const auto gravest = std::ranges::max_element(record.results, {}, &Result::verdict);
  return gravest == record.results.end() ? Verdict::kJudgeError : gravest->verdict;
}

BatchPlan::BatchPlan(RunOptions run_options, BatchOptions batch_options, Events& events)
    : contest(load_contest(batch_options.contest)),
      options(contest.with_rules(std::move(run_options))),
      batch(std::move(batch_options)),
      catalog(contest.catalog(options.cases)),
      device(choose_device(options, {})),
      store(batch.out),
      events_(events),
      started_at_(utc_text(std::time(nullptr))) {
  if (!options.cases.configs.empty()) configs_ = load_cases({}, options.cases, catalog);
  if (!batch.problems.empty() && contest.problems.empty())
    add_problems(batch.problems, catalog, events);
  tree = search_tree(batch, contest, catalog, events);
  check_out_folder(tree, catalog, batch.out);
  settle_device();
  choose_items();
  if (!batch.contest.empty() || batch.authors == "git") arrivals_ = arrival_times(tree.root);
  if (!batch.dry_run) store.open_for_writing();
  if (has_whole_tree()) dates_ = EntryDates(store, tree);

  for (const BatchItem* item : chosen) consult_store(*item);
  for (const auto& [name, kind] : recorded_devices_) {
    if (device.kind != "auto" && kind != device.kind)
      check_devices({"the " + device.kind + " device"});
  }
  note_orphans();
}

bool BatchPlan::is_new(const std::string& path) const {
  if (!changed_ || changed_->contains(path)) return true;
  const auto below = changed_->lower_bound(path + '/');
  return below != changed_->end() && below->starts_with(path + '/');
}

void BatchPlan::choose_items() {
  const Shard shard = parse_shard(batch.shard);
  if (!batch.since.empty()) changed_ = files_changed_since(tree.root, batch.since);
  const auto uses_new_file = [&](const BatchItem& item) {
    return std::ranges::any_of(find_files(item, batch.problems).all, [&](const fs::path& file) {
      return is_new(file.lexically_relative(tree.root));
    });
  };
  for (const BatchItem& item : tree.items) {
    if (!shard.holds(item) || !(is_new(item.id) || uses_new_file(item))) continue;
    if (fits_device(item)) {
      chosen.push_back(&item);
    } else {
      left_out.push_back(fmt::format("{}: it is not for the {} device", item.id, device.kind));
    }
  }
  for (const std::string& line : tree.left_out) {
    // The line opens with a path, which may itself hold a colon.
    bool listed = false;
    for (size_t end = 0; !listed && (end = line.find(": ", end + 1)) != std::string::npos;)
      listed = is_new(line.substr(0, end));
    if (listed) left_out.push_back(line);
  }
  if (!batch.comment.empty()) leave_out_strays();
  if (batch.against.empty() || chosen.size() <= contest.entries_per_pull_request) return;
  left_out.push_back(fmt::format("all {} entries: a pull request may add or change at most {}",
                                 chosen.size(), contest.entries_per_pull_request));
  chosen.clear();
}

/// The search passes over most files in silence. Those that are all that a branch brings, or are
/// named after a problem for which it brings no entry, were meant as entries.
void BatchPlan::leave_out_strays() {
  if (!changed_ || !has_whole_tree()) return;
  const auto brings = [&](const auto& matches) { return std::ranges::any_of(tree.items, matches); };
  const bool brings_nothing = left_out.empty() && chosen.empty() &&
                              !brings([&](const BatchItem& item) { return is_new(item.id); });
  for (const std::string& name : *changed_) {
    const fs::path file = name;
    if (std::error_code ignored; !fs::exists(fs::symlink_status(tree.root / file, ignored)))
      continue;
    const ProblemPtr problem = catalog.named(file.stem().string());
    if (!brings_nothing && !problem) continue;
    const auto explains_it = [&](const BatchItem& item) {
      if (item.id == name || name.starts_with(item.id + '/')) return true;
      return fs::path(item.id).parent_path() == file.parent_path() &&
             (problem ? item.task == problem->name : has_name(file, "prompt.txt"));
    };
    const auto names_it = [&](const std::string& line) { return line.starts_with(name + ": "); };
    if (brings(explains_it) || std::ranges::any_of(left_out, names_it)) continue;
    left_out.push_back(name +
                       ": it is no entry; an entry is AUTHOR/PROBLEM.cu, .cpp or .py, and not in a "
                       "folder named include");
  }
}

void BatchPlan::note_orphans() const {
  if (!has_whole_tree()) return;
  const std::vector<std::string> orphans = store.orphans(tree.items);
  if (orphans.empty()) return;
  const bool prune = batch.prune && !batch.dry_run;
  for (size_t i = 0; prune && i < orphans.size(); ++i) store.set_aside(orphans[i]);
  events_.notice(
      fmt::format("{} in {} belong to no submission that this command finds, and {}: {}",
                  counted(std::ssize(orphans), "record"), batch.out,
                  prune ? "were set aside" : "count on a leaderboard until you remove them",
                  first_few(orphans)));
}

bool BatchPlan::fits_device(const BatchItem& item) const {
  const std::string needed = item.device();
  return needed.empty() || needed == device.kind;
}

/// Chooses the device from the whole tree, so that every shard settles on the same.
void BatchPlan::settle_device() {
  // By the majority, or one stray file would move everyone. Python entries are meant for a GPU.
  const auto is_native = [](const BatchItem& item) { return !item.device().empty(); };
  if (device.kind == "auto" && std::ranges::any_of(tree.items, is_native)) {
    int64_t lead_of_cpu = 0;
    for (const BatchItem& item : tree.items) {
      if (item.on_native_task() || find_files(item, batch.problems).defect.empty())
        lead_of_cpu += item.device() == "cpu" ? 1 : -1;
    }
    device.kind = lead_of_cpu > 0 ? "cpu" : "cuda";
  }
  std::vector<std::string> unfit;
  for (const BatchItem& item : tree.items) {
    if (!fits_device(item)) unfit.push_back(item.id);
  }
  if (unfit.empty()) return;
  const std::string message = fmt::format("left out, since they need --device {}: {}",
                                          device.kind == "cpu" ? "cuda" : "cpu", first_few(unfit));
  if (unfit.size() == tree.items.size() && batch.comment.empty() && !batch.prune)
    throw UsageError(message);
  events_.notice(message);
}

Request BatchPlan::request_for(const BatchItem& item, const ItemFiles& files) const {
  SubmissionSpec submission = find_submissions({files.source}).front();
  submission.author = item.author;
  submission.files = files.all;
  if (item.on_given_problem()) {
    const std::vector<Selection>& cases = tasks_.at(item.task).all;
    // An entry may use the names that its reference defines.
    if (const std::optional<ModelSpec>& model = cases.front().problem->model) {
      submission.files.emplace_back(model->file.path);
      submission.files.insert(submission.files.end(), model->files.begin(), model->files.end());
    }
    // Or it could note a hidden case in its cache, and print that in the next run's visible case.
    if (hides_cases(cases, contest.find(item.task)))
      submission.cache_salt = std::to_string(unpredictable_seed());
    return make_request(options, cases, {submission});
  }

  ProblemQuery query = problem_query(options, item.is_folder() ? item.path / "" : "");
  query.reference = files.reference;
  query.wants_entry = false;
  std::optional<ProblemSpec> problem = read_problem(query);
  if (!problem || !problem->model) throw UsageError(item.id + " holds a task, and not a reference");
  const Config cases = problem->config;
  Request request = make_request(
      options, {{std::make_shared<const ProblemSpec>(std::move(*problem)), cases}}, {submission});
  request.digest_answers = true;
  return request;
}

std::string BatchPlan::submitted_at(const BatchItem& item, const ItemFiles& files,
                                    const Result& result) const {
  if (const auto date = dates_.inherited(result, store.read(item))) return *date;
  const auto arrival = arrivals_.find(files.source.lexically_relative(tree.root));
  return arrival == arrivals_.end() ? started_at_ : arrival->second;
}

/// Makes a request for each task's first item, so that a mistake stops the batch now and not in the
/// night.
void BatchPlan::check_options(const BatchItem& item, const ItemFiles& files) {
  if (!item.on_given_problem()) {
    if (!std::exchange(checked_a_reference_, true)) request_for(item, files);
    return;
  }
  if (tasks_.contains(item.task)) return;
  const ProblemPtr task = catalog.find(item.task);
  TaskCases& cases = tasks_[item.task];
  std::ranges::copy_if(configs_, std::back_inserter(cases.all),
                       [&](const Selection& given) { return given.problem == task; });
  if (cases.all.empty()) cases.all = {{task, own_config(*task, chosen_dtype(options.cases))}};
  for (const Selection& selection : cases.all) cases.hash += selection.config.sha256;
  if (const fs::path folder = task->private_folder; !folder.empty())
    cases.hash += hash_files(items_of(folder), folder);
  if (const ContestProblem* given = contest.find(item.task)) cases.hash += given->sha256;
  request_for(item, files);
}

/// Stored batches resume only while this text stays the same, so a new option enters it only when
/// it is given.
std::string BatchPlan::fingerprint(const BatchItem& item, const ItemFiles& files) const {
  /// Raised when a reference's checks grow stricter, so that earlier verdicts are judged again.
  constexpr int kReferenceChecks = 5;
  if (!files.defect.empty()) return kjudge::fingerprint(files.reference);
  const bool task = item.on_given_problem();
  std::vector<fs::path> its_own = files.all;
  std::erase(its_own, files.reference);  // which may lie anywhere
  const kj_dtype dtype = task ? chosen_dtype(options.cases).value_or(KJ_FLOAT32) : KJ_FLOAT32;
  std::string text = fmt::format(
      "{}\n{} {} {}\n{} {} {} {}\n{} {} {} {} {} {} {} {}\n{}", version(),
      hash_files(its_own, tree.root), kjudge::fingerprint(files.reference),
      task ? tasks_.at(item.task).hash : "", item.task, fold_name(options.cases.suite),
      dtype_name(dtype), task ? "" : fold_name(options.mode), !task && options.declared_only,
      options.seed, options.calls, options.timeout_s, options.memory_limit_mib, options.fail_fast,
      options.sanitize, sandboxed(), item.device().empty() ? "" : join(options.flags, " "));
  if (!task || catalog.find(item.task)->model)
    text += fmt::format("\nchecks {} {}", kReferenceChecks, options.non_finite);
  for (const std::string& word : reference_option_words(options)) text += "\n" + word;
  if (const auto cast = chosen_dtype(options.cases); cast && !task)
    text += fmt::format("\ncast {}", dtype_name(*cast));
  for (const std::string& variable : passed_variables(options)) text += "\n" + variable;
  return sha256(text);
}

void BatchPlan::consult_store(const BatchItem& item) {
  const ItemFiles files = find_files(item, batch.problems);
  if (files.defect.empty()) check_options(item, files);
  std::optional<Record> record = store.read(item);
  if (!record) return pending.push_back({&item, "new"});
  if (batch.authors.empty()) check_author(item, *record);
  recorded_devices_[record->environment.device_name] = record->environment.device;
  if (!record->batch || record->batch->fingerprint != fingerprint(item, files))
    return pending.push_back({&item, kChanged});
  const Verdict verdict = verdict_of(*record);
  if (verdict == Verdict::kJudgeError) return pending.push_back({&item, verdict_name(verdict)});
  ++verdicts[verdict];
  if (batch.dry_run) return;
  store.put_back(item);
  // A new name for its author is no reason to judge it again, and nor is a prompt.
  bool amended = false;
  for (Result& result : record->results) {
    amended |= std::exchange(result.submission.author, item.author) != item.author;
    const bool prompt = files.defect.empty() && has_prompt(files.source);
    amended |= std::exchange(result.submission.has_prompt, prompt) != prompt;
    // The file that it was made from may have been removed only now.
    if (const auto date = dates_.inherited(result); date && date < result.submission.submitted_at) {
      result.submission.submitted_at = date;
      amended = true;
    }
  }
  if (amended) store.write(item, *record);
}

void BatchPlan::set_aside_outdated() const {
  for (const auto& [item, reason] : pending) {
    if (reason == kChanged) store.set_aside(*item);
  }
}

void BatchPlan::check_devices(const std::vector<std::string>& names) const {
  const auto recorded = [&](const std::string& name) { return recorded_devices_.contains(name); };
  for (const auto& [name, kind] : recorded_devices_) {
    if (std::ranges::count(names, name) > 0) continue;
    const std::string message =
        fmt::format("{} holds records from {}, which cannot be ranked with those from {}",
                    printable(batch.out), printable(name), names.front());
    if (std::ranges::none_of(names, recorded)) throw UsageError(message + "; choose another --out");
    events_.notice(message);
  }
}

}  // namespace kjudge
