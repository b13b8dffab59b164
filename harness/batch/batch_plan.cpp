#include "batch/batch_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "batch/authors.hpp"
#include "cli/console.hpp"
#include "run/device_choice.hpp"
#include "run/plan.hpp"
#include "submission/submission_files.hpp"
#include "support/errors.hpp"
#include "support/home.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

constexpr std::string_view kChanged = "changed";

/// With the wrong folder, every good record would give way to a judge_error.
void check_problems(const Tree& tree, const std::string& problems) {
  std::string first_defect;
  for (const BatchItem& item : tree.items) {
    if (item.layout != BatchItem::Layout::kKernelBench) continue;
    if (problems.empty()) {
      throw UsageError(
          "KernelBench's samples need --problems DIR, with the folder that holds level1 and the "
          "rest");
    }
    const ItemFiles files = find_files(item, problems);
    if (!files.reference.empty()) return;
    if (first_defect.empty()) first_defect = files.defect;
  }
  if (!first_defect.empty()) throw UsageError(first_defect + ", nor any other sample's problem");
}

Tree search_tree(const Options& options) {
  const fs::path root = options.batch.folder;
  // Or every author would get the compile_error for it.
  check_native_path(fs::absolute(root), printable(fs::absolute(root).string()));
  Tree tree = find_items(root);
  if (!tree.left_out.empty()) {
    const size_t shown = options.batch.dry_run ? tree.left_out.size() : 5;
    notify("left out:\n  " + first_few(tree.left_out, shown, "\n  "));
  }
  if (tree.items.empty()) {
    throw UsageError(fmt::format(
        "{} holds no submission. A batch takes AUTHOR/TASK.cu, .cpp or .py, contest folders such "
        "as S1/ID/, and KernelBench's level_L_problem_P_sample_N_kernel.py",
        printable(root.string())));
  }
  check_problems(tree, options.batch.problems);
  for (const std::string& warning : name_authors(tree, options.batch.authors)) notify(warning);
  // A record would give all names that are not UTF-8 the same replacement characters.
  for (BatchItem& item : tree.items) item.author = printable(item.author);
  return tree;
}

/// Or a forgotten option would rename everyone.
void check_author(const BatchItem& item, const Record& record) {
  for (const Result& result : record.results) {
    if (result.submission.author == item.author) continue;
    throw UsageError(fmt::format(
        "the record of {} names {} as its author; give --authors as before, or --authors layout to "
        "name everyone after their folder",
        in_quotes(item.id), in_quotes(result.submission.author)));
  }
}

/// Or each record would change what the next run finds there.
void check_out_folder(const Tree& tree, const fs::path& out) {
  fs::path existing = fs::absolute(out).lexically_normal();
  for (std::error_code ignored; !fs::exists(existing, ignored);) existing = existing.parent_path();
  for (const BatchItem& item : tree.items) {
    if (item.layout == BatchItem::Layout::kContestFolder && stays_within(existing, item.path))
      throw UsageError(fmt::format("--out lies inside the submission {}", in_quotes(item.id)));
  }
  for (const Task& task : all_tasks()) {
    if (!task.folder.empty() && stays_within(existing, task.folder))
      throw UsageError(fmt::format("--out lies inside the folder of the task {}", task.name));
  }
}

}  // namespace

Verdict verdict_of(const Record& record) {
  const auto gravest = std::ranges::max_element(record.results, {}, &Result::verdict);
  return gravest == record.results.end() ? Verdict::kJudgeError : gravest->verdict;
}

BatchPlan::BatchPlan(Options given) : options(std::move(given)), store(options.batch.out) {
  options.quiet = true;
  options.sandbox = options.sandbox.value_or(true);
  const Shard shard = parse_shard(options.batch.shard);
  for (const std::string& path : options.cases.configs)
    configs_.emplace(load_config(path, parse_dtype(options.cases.dtype)).task->name, path);
  tree = search_tree(options);
  check_out_folder(tree, options.batch.out);
  settle_device();
  if (!options.batch.dry_run) store.open_for_writing();
  for (const BatchItem& item : tree.items) {
    if (fits_device(item) && shard.holds(item)) consult_store(item);
  }
  for (const auto& [name, kind] : recorded_devices_) {
    if (device_ != "auto" && kind != device_) check_devices({"the " + device_ + " device"});
  }
  if (const std::vector<std::string> orphans = store.orphans(tree.items); !orphans.empty()) {
    notify(fmt::format(
        "{} in {} belong to no submission that this command finds, and count on a leaderboard "
        "until you remove them: {}",
        counted(std::ssize(orphans), "record"), options.batch.out, first_few(orphans)));
  }
}

bool BatchPlan::fits_device(const BatchItem& item) const {
  const std::string needed = item.device();
  return needed.empty() || needed == device_;
}

/// From the whole tree, so that every shard settles on the same.
void BatchPlan::settle_device() {
  device_ = choose_device(options.device, {}).device;
  // By the majority, or one stray file would move everyone. Python entries are meant for a GPU.
  const auto is_native = [](const BatchItem& item) { return !item.device().empty(); };
  if (device_ == "auto" && std::ranges::any_of(tree.items, is_native)) {
    int64_t lead_of_cpu = 0;
    for (const BatchItem& item : tree.items) {
      if (item.on_native_task() || find_files(item, options.batch.problems).defect.empty())
        lead_of_cpu += item.device() == "cpu" ? 1 : -1;
    }
    options.device = device_ = lead_of_cpu > 0 ? "cpu" : "cuda";
  }
  std::vector<std::string> unfit;
  for (const BatchItem& item : tree.items) {
    if (!fits_device(item)) unfit.push_back(item.id);
  }
  if (unfit.empty()) return;
  const std::string message = fmt::format("left out, since they need --device {}: {}",
                                          device_ == "cpu" ? "cuda" : "cpu", first_few(unfit));
  if (unfit.size() == tree.items.size()) throw UsageError(message);
  notify(message);
}

Options BatchPlan::options_for(const BatchItem& item, const ItemFiles& files) const {
  Options own = options;
  own.author = item.author;
  own.submissions = {files.source};
  own.cases.configs.clear();
  if (item.device().empty()) own.flags.clear();
  if (item.on_native_task()) {
    own.cases.tasks = {item.task};
    for (auto [config, end] = configs_.equal_range(item.task); config != end; ++config)
      own.cases.configs.push_back(config->second);
    own.mode.clear();
    own.declared_only = false;
  } else {
    if (item.layout == BatchItem::Layout::kContestFolder) own.cases.tasks = {item.path / ""};
    own.reference = files.reference;
    own.cases.dtype = CaseOptions().dtype;
  }
  return own;
}

/// Once for each task, so that a mistake stops the batch now and not in the night.
void BatchPlan::check_options(const BatchItem& item, const ItemFiles& files) {
  const auto [hash, is_new] = task_hashes_.try_emplace(item.on_native_task() ? item.task : "");
  if (!is_new) return;
  const Plan plan(options_for(item, files));
  if (plan.reference) return;
  for (const Config& config : plan.configs) hash->second += config.sha256;
  if (const fs::path& folder = find_task(item.task).folder; !folder.empty())
    hash->second += hash_files(items_of(folder), folder);
}

std::string BatchPlan::fingerprint(const BatchItem& item, const ItemFiles& files) const {
  if (!files.defect.empty()) return kjudge::fingerprint(files.reference);
  const Options own = options_for(item, files);
  std::vector<fs::path> its_own = files.all;
  std::erase(its_own, files.reference);  // which may lie anywhere
  const auto task_hash = task_hashes_.find(item.on_native_task() ? item.task : "");
  return sha256(fmt::format("{}\n{} {} {}\n{} {} {} {}\n{} {} {} {} {} {} {} {}\n{}", version(),
                            hash_files(its_own, tree.root), kjudge::fingerprint(files.reference),
                            task_hash == task_hashes_.end() ? "" : task_hash->second, item.task,
                            fold_name(own.cases.suite), dtype_name(parse_dtype(own.cases.dtype)),
                            fold_name(own.mode), own.declared_only, own.seed, own.calls,
                            own.timeout_s, own.memory_limit_mib, own.fail_fast, own.sanitize,
                            own.sandbox == true, join(own.flags, " ")));
}

void BatchPlan::consult_store(const BatchItem& item) {
  const ItemFiles files = find_files(item, options.batch.problems);
  if (files.defect.empty()) check_options(item, files);
  std::optional<Record> record = store.read(item);
  if (!record) return pending.push_back({&item, "new"});
  if (options.batch.authors.empty()) check_author(item, *record);
  recorded_devices_[record->environment.device_name] = record->environment.device;
  if (!record->batch || record->batch->fingerprint != fingerprint(item, files))
    return pending.push_back({&item, kChanged});
  const Verdict verdict = verdict_of(*record);
  if (verdict == Verdict::kJudgeError) return pending.push_back({&item, verdict_name(verdict)});
  ++verdicts[verdict];
  if (options.batch.dry_run) return;
  store.put_back(item);
  // A new name for its author is no reason to judge it again, and nor is a prompt.
  bool amended = false;
  for (Result& result : record->results) {
    amended |= std::exchange(result.submission.author, item.author) != item.author;
    const bool prompt = files.defect.empty() && has_prompt(files.source);
    amended |= std::exchange(result.submission.has_prompt, prompt) != prompt;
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
                    printable(options.batch.out), printable(name), names.front());
    if (std::ranges::none_of(names, recorded)) throw UsageError(message + "; choose another --out");
    notify(message);
  }
}

}  // namespace kjudge
