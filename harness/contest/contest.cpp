#include "contest/contest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "contest/contest_problem.hpp"
#include "problem/json_values.hpp"
#include "run/device_choice.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/typed_json.hpp"

namespace kjudge {
namespace {

using nlohmann::json;

constexpr int kContestVersion = 1;
constexpr size_t kMaxContestBytes = size_t{4} << 20;
constexpr size_t kMaxProblems = 1000;
constexpr size_t kMaxWords = 10000;
constexpr size_t kMaxPValues = 16;

double read_in_range(const json& value, std::string_view what, double least, double most) {
  const double number = read_number(value, what);
  if (!(number >= least && number <= most))
    wrong_kind(what, value, fmt::format("from {} to {}", least, most));
  return number;
}

void read_rules(const json& rules, Contest& contest) {
  check_keys(rules, "\"rules\"",
             {"order", "fast_p", "language", "device", "timeout_s", "memory_limit_mib",
              "own_references", "entries_per_pull_request"});
  if (const json* order = member(rules, "order")) {
    contest.ranking.by_speed =
        find_name("order", read_name(*order, "\"order\""), {"contest", "speed"}) == 1;
  }
  if (member(rules, "fast_p") != nullptr) contest.ranking.p_values.clear();
  for (const json& p : read_list(rules, "fast_p", kMaxPValues))
    contest.ranking.p_values.push_back(read_in_range(p, "a value of \"fast_p\"", 0, 1e6));
  if (const json* language = member(rules, "language"))
    contest.language = parse_language(read_name(*language, "\"language\""));
  if (const json* device = member(rules, "device"))
    parse_device(contest.device = read_name(*device, "\"device\""));
  if (const json* seconds = member(rules, "timeout_s"))
    contest.timeout_s = read_in_range(*seconds, "\"timeout_s\"", 0.001, 86400);
  if (const json* mib = member(rules, "memory_limit_mib"))
    contest.memory_limit_mib =
        std::llround(read_in_range(*mib, "\"memory_limit_mib\"", 1, 1 << 30));
  if (const json* most = member(rules, "entries_per_pull_request"))
    contest.entries_per_pull_request =
        static_cast<size_t>(read_in_range(*most, "\"entries_per_pull_request\"", 1, 100000));
  if (member(rules, "own_references") != nullptr)
    contest.own_references = read_flag(rules, "own_references") || contest.problems.empty();
}

/// An entry's path as a batch spells it, or a problem's name.
std::string read_word(const json& value, std::string_view list) {
  std::string word = read_name(value, fmt::format("an entry of \"{}\"", list));
  std::ranges::replace(word, '\\', '/');
  return (fs::path(word) / "").lexically_normal().parent_path();
}

ProblemRules read_problem_rules(const json& root) {
  ProblemRules rules;
  for (const json& group : read_list(root, "merge", kMaxWords)) {
    if (!group.is_array() || group.size() < 2)
      wrong_kind("an item of \"merge\"", group, R"(a list of two or more, like ["S1/5", "S1/9"])");
    std::vector<std::string>& words = rules.merge.emplace_back();
    for (const json& word : group) words.push_back(read_word(word, "merge"));
  }
  for (const json& word : read_list(root, "split", kMaxWords))
    rules.split.insert(read_word(word, "split"));
  if (const json* names = member(root, "names")) {
    if (!names->is_object()) wrong_kind("\"names\"", *names, R"(an object, like {"S1/5": "relu"})");
    for (const auto& [word, name] : names->items())
      rules.names[read_word(word, "names")] = read_name(name, "the name for " + in_quotes(word));
  }
  return rules;
}

void read_problems(const json& root, Contest& contest) {
  const Catalog built_in;
  for (const json& object : read_list(root, "problems", kMaxProblems)) {
    try {
      ContestProblem problem = read_contest_problem(object, contest.file, built_in);
      const std::string& name = problem.problem->name;
      if (contest.find(name) != nullptr)
        throw UsageError(
            fmt::format("another problem is called {}; give this one a \"name\"", name));
      contest.ranking.set_problems.push_back(name);
      contest.problems.push_back(std::move(problem));
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("problem {}: {}", contest.problems.size() + 1, error.what()));
    }
  }
  contest.own_references = contest.problems.empty();
}

}  // namespace

const ContestProblem* Contest::find(std::string_view name) const {
  const auto found = std::ranges::find(problems, fold_name(name), [](const ContestProblem& one) {
    return fold_name(one.problem->name);
  });
  return found == problems.end() ? nullptr : &*found;
}

Catalog Contest::catalog(const CaseOptions& options) const {
  if (problems.empty()) return Catalog(options.task_folders);
  if (!options.task_folders.empty() || !options.configs.empty() || !options.dtype.empty()) {
    throw UsageError(
        fmt::format("{} gives the problems and their cases, so --task-folder, --config and --dtype "
                    "do not apply",
                    printable(file.string())));
  }
  std::vector<ProblemPtr> own(problems.size());
  std::ranges::transform(problems, own.begin(), &ContestProblem::problem);
  return Catalog::of(std::move(own));
}

RunOptions Contest::with_rules(RunOptions options) const {
  if (options.device == "auto" && !device.empty()) options.device = device;
  options.timeout_s = timeout_s.value_or(options.timeout_s);
  options.memory_limit_mib = memory_limit_mib.value_or(options.memory_limit_mib);
  return options;
}

Contest load_contest(const std::string& path) {
  Contest contest{.file = path};
  if (path.empty()) return contest;
  const json root = parse_typed_json(read_file(path, kMaxContestBytes), kMaxConfigDepth,
                                     [&](const JsonPath&) { return printable(path); });
  try {
    check_version(root, kContestVersion);
    check_keys(
        root, "the contest",
        {"title", "problems", "rules", "merge", "split", "names", "schema_version", "$schema"});
    if (const json* title = member(root, "title"))
      contest.ranking.title = contest.title = read_name(*title, "\"title\"");
    read_problems(root, contest);
    if (const json* rules = member(root, "rules")) read_rules(*rules, contest);
    contest.ranking.problems = read_problem_rules(root);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", printable(path), error.what()));
  }
  return contest;
}

}  // namespace kjudge
