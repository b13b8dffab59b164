#include "report/leaderboard/board_groups.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <tuple>
#include <unordered_set>

namespace kjudge {
namespace {

/// Fastest first. The later keys only make the order independent of that of the files.
bool comes_first(const RankedResult* a, const RankedResult* b) {
  const auto order = [](const RankedResult& one) {
    return std::tuple_cat(std::tuple(one.verdict, -one.speedup.value_or(0)),
                          std::tie(one.author, one.submission, one.started_at, one.fingerprint));
  };
  return order(*a) < order(*b);
}

size_t count_authors(const ResultList& results) {
  std::unordered_set<std::string_view> authors;
  for (const RankedResult* result : results) authors.insert(result->author);
  return authors.size();
}

/// Records of the first release have no hashes of the task. A batch that resumes keeps them, so
/// they join the task's only known version. If it has several, they stay apart from all.
void assume_missing_versions(std::span<RankedResult*> results) {
  std::set<TaskVersion> versions;
  for (const RankedResult* result : results) {
    if (result->key.version) versions.insert(*result->key.version);
  }
  // In that release, no task folder could take the name of a built-in task.
  const bool built_in = versions.contains(TaskVersion());
  if (!built_in && versions.size() != 1) return;
  for (RankedResult* result : results) {
    if (result->key.version) continue;
    result->key.version = built_in ? TaskVersion() : *versions.begin();
    if (built_in) continue;
    result->notes.emplace_back(
        "Its record has no hashes of the reference and the baseline, so it is ranked as if they "
        "were the same as the others'.");
  }
}

/// The groups of results that ran the same cases of one version of a task.
class CaseGroups {
 public:
  /// Accepted results must be added before failures.
  void add(RankedResult* result) {
    const BoardKey& key = result->key;
    const bool accepted = result->verdict == Verdict::kAccepted;
    std::optional<size_t> group;
    if (const auto found = by_cases_.find(key.cases_hash); found != by_cases_.end())
      group = found->second;
    // A failure may have stopped early, so it joins the nearest group that its cases fit.
    if (!group && !accepted) group = first_fitting(by_ids_[key.ids_hash], key);
    if (!group && !accepted) group = first_fitting(by_suite_[{key.suite, key.dtype}], key);
    if (!group) group = open_group(key, accepted);
    groups_[*group].push_back(result);
  }

  std::vector<ResultList>& groups() { return groups_; }

 private:
  std::optional<size_t> first_fitting(const std::vector<size_t>& candidates,
                                      const BoardKey& failure) const {
    for (const size_t group : candidates) {
      const RankedResult& leader = *groups_[group].front();
      const std::vector<uint32_t>& cases = leader.key.case_hashes;
      // A leader that failed may have stopped even earlier.
      if (std::ranges::includes(cases, failure.case_hashes) ||
          (leader.verdict != Verdict::kAccepted &&
           std::ranges::includes(failure.case_hashes, cases))) {
        return group;
      }
    }
    return std::nullopt;
  }

  size_t open_group(const BoardKey& key, bool accepted) {
    const size_t group = groups_.size();
    groups_.emplace_back();
    if (accepted || key.timed_cases + key.edge_checks > 0) by_cases_.emplace(key.cases_hash, group);
    by_ids_[key.ids_hash].push_back(group);
    by_suite_[{key.suite, key.dtype}].push_back(group);
    if (!key.dtype.empty()) by_suite_[{key.suite, ""}].push_back(group);
    return group;
  }

  std::vector<ResultList> groups_;
  std::map<size_t, size_t> by_cases_;
  std::map<size_t, std::vector<size_t>> by_ids_;
  std::map<std::pair<std::string, std::string>, std::vector<size_t>> by_suite_;
};

/// The group of the greatest weight counts in the standings.
auto weight_of(const ResultList& group) {
  const BoardKey& key = group.front()->key;
  return std::tuple(count_authors(group), key.timed_cases + key.edge_checks, group.size(),
                    key.dtype == "float32", key.terms == Terms(), key.cases_hash);
}

}  // namespace

bool was_refused(const RankedResult* result) {
  return result->verdict != Verdict::kAccepted && result->key.suite.empty();
}

bool came_earlier(const RankedResult* a, const RankedResult* b) {
  return std::tie(a->submitted_at, a->submission, a->author, a->fingerprint) <
         std::tie(b->submitted_at, b->submission, b->author, b->fingerprint);
}

bool is_contests_own(const RankedResult& result) {
  return result.problem && result.problem->code_sha256.empty();
}

std::string least_task_name(const ResultList& results) {
  return std::ranges::min(
             results, {},
             [](const RankedResult* one) -> const std::string& { return one->key.task; })
      ->key.task;
}

std::vector<ResultList> split_into_boards(ResultList results) {
  std::ranges::sort(results, comes_first);
  const auto refused =
      std::stable_partition(results.begin(), results.end(), std::not_fn(was_refused));
  const std::span judged(results.begin(), refused);
  assume_missing_versions(judged);
  std::map<std::pair<std::optional<TaskVersion>, Terms>, CaseGroups> by_version;
  for (RankedResult* result : judged)
    by_version[{result->key.version, result->key.terms}].add(result);

  std::multimap<decltype(weight_of(results)), ResultList, std::greater<>> by_weight;
  for (auto& [version, of_version] : by_version) {
    for (ResultList& group : of_version.groups()) {
      const auto weight = weight_of(group);
      by_weight.emplace(weight, std::move(group));
    }
  }
  std::vector<ResultList> groups;
  groups.reserve(by_weight.size());
  for (auto& [weight, group] : by_weight) groups.push_back(std::move(group));
  if (groups.empty()) groups.emplace_back();
  groups.front().insert(groups.front().end(), refused, results.end());
  return groups;
}

}  // namespace kjudge
