#include "report/leaderboard/problem_groups.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "support/text.hpp"

namespace kjudge {
namespace {

/// For each figure of a digest: some hundreds of float32's roundings.
constexpr double kAnswerTolerance = 4e-5;

bool agree(const AnswerDigest& a, const AnswerDigest& b) {
  return a.outputs == b.outputs && std::ranges::equal(a.digest, b.digest, [](double x, double y) {
           return std::abs(x - y) <= kAnswerTolerance;
         });
}

/// The results for one task, or for one reference's code.
struct Form {
  ResultList results;  ///< the earliest first
  std::string name;
  const std::vector<AnswerDigest>* answers = nullptr;
  size_t problem = 0;  ///< a form that it counts as one with, or itself
};

/// Finds an earlier reference with the same answers, without trying each in turn.
class AnswerIndex {
 public:
  explicit AnswerIndex(const std::vector<Form>& forms) : forms_(forms) {}

  /// Only a problem's first form is added, or a chain of likenesses could join unlike references.
  size_t find_or_add(size_t form) {
    const std::vector<AnswerDigest>& answers = *forms_[form].answers;
    size_t first = form;
    for (const AnswerDigest& answer : answers) {
      const double reach = kAnswerTolerance * static_cast<double>(answer.digest.size());
      const auto end = by_answer_.upper_bound(key_of(answer, reach));
      for (auto near = by_answer_.lower_bound(key_of(answer, -reach)); near != end; ++near) {
        if (near->second < first && give_same_answers(answers, *forms_[near->second].answers))
          first = near->second;
      }
    }
    if (first != form) return first;
    for (const AnswerDigest& answer : answers) by_answer_.emplace(key_of(answer, 0), form);
    return form;
  }

 private:
  using Key = std::pair<std::string_view, double>;

  static Key key_of(const AnswerDigest& answer, double offset) {
    const double sum = std::accumulate(answer.digest.begin(), answer.digest.end(), offset);
    return {answer.inputs, std::isfinite(sum) ? sum : 0};
  }

  const std::vector<Form>& forms_;
  std::multimap<Key, size_t> by_answer_;
};

std::vector<Form> find_forms(ResultList results, const std::set<std::string>& split) {
  std::ranges::sort(results, came_earlier);
  // An older record has only the hash of its reference's bytes. Another may give their code's.
  std::map<std::string_view, std::string_view> code_by_bytes;
  for (const RankedResult* result : results) {
    if (result->problem && !result->problem->code_sha256.empty())
      code_by_bytes.emplace(result->key.reference_sha256, result->problem->code_sha256);
  }
  const auto key_of = [&](const RankedResult& result) {
    const std::string& bytes = result.key.reference_sha256;
    if (bytes.empty() || is_contests_own(result)) return "task " + caseless_name(result.key.task);
    if (split.contains(result.submission)) return "entry " + result.submission;
    const auto code = code_by_bytes.find(bytes);
    return "reference " + (code == code_by_bytes.end() ? bytes : std::string(code->second));
  };
  std::vector<Form> forms;
  std::map<std::string, size_t> by_key;
  for (RankedResult* result : results) {
    const size_t index = by_key.emplace(key_of(*result), forms.size()).first->second;
    if (index == forms.size()) forms.push_back({.problem = index});
    Form& form = forms[index];
    form.results.push_back(result);
    if (!result->problem) continue;
    if (form.name.empty()) form.name = result->problem->name;
    if (form.answers == nullptr && !result->problem->answers.empty() &&
        !split.contains(result->submission))
      form.answers = &result->problem->answers;
  }
  for (Form& form : forms) {
    if (form.name.empty()) form.name = least_task_name(form.results);
  }
  return forms;
}

size_t first_form(const std::vector<Form>& forms, size_t form) {
  while (forms[form].problem != form) form = forms[form].problem;
  return form;
}

/// The forms that each word of the rules can name: by an entry's path, or by a problem's name.
std::multimap<std::string_view, size_t> forms_by_word(const std::vector<Form>& forms) {
  std::multimap<std::string_view, size_t> by_word;
  for (size_t form = 0; form < forms.size(); ++form) {
    by_word.emplace(forms[form].name, form);
    for (const RankedResult* result : forms[form].results)
      by_word.emplace(result->submission, form);
  }
  return by_word;
}

}  // namespace

bool give_same_answers(const std::vector<AnswerDigest>& a, const std::vector<AnswerDigest>& b) {
  bool any = false;
  for (const AnswerDigest& one : a) {
    for (const AnswerDigest& other : b) {
      if (!(one.declared || other.declared) || one.inputs != other.inputs) continue;
      if (!agree(one, other)) return false;
      any = true;
    }
  }
  return any;
}

std::vector<ProblemGroup> group_by_problem(const ResultList& results, const ProblemRules& rules,
                                           std::set<std::string>& used) {
  std::vector<Form> forms = find_forms(results, rules.split);
  AnswerIndex index(forms);
  for (size_t form = 0; form < forms.size(); ++form) {
    if (forms[form].answers != nullptr) forms[form].problem = index.find_or_add(form);
  }
  for (const RankedResult* result : results) {
    if (rules.split.contains(result->submission)) used.insert(result->submission);
  }

  const std::multimap<std::string_view, size_t> by_word = forms_by_word(forms);
  const auto for_each_named = [&](const std::string& word, const auto& action) {
    for (auto [at, end] = by_word.equal_range(word); at != end; ++at) {
      used.insert(word);
      action(first_form(forms, at->second));
    }
  };
  for (const std::vector<std::string>& words : rules.merge) {
    std::set<size_t> merged;
    for (const std::string& word : words)
      for_each_named(word, [&](size_t form) { merged.insert(form); });
    for (const size_t form : merged) forms[form].problem = *merged.begin();
  }
  std::map<size_t, ProblemGroup> groups;
  for (const auto& named : rules.names)
    for_each_named(named.first, [&](size_t form) { groups[form].name = named.second; });

  for (size_t form = 0; form < forms.size(); ++form) {
    ProblemGroup& group = groups[first_form(forms, form)];
    if (group.name.empty()) group.name = forms[form].name;
    group.forms.push_back(std::move(forms[form].results));
  }
  std::vector<ProblemGroup> problems;
  problems.reserve(groups.size());
  for (auto& [form, group] : groups) problems.push_back(std::move(group));
  return problems;
}

}  // namespace kjudge
