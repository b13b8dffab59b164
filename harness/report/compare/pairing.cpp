#include "report/compare/pairing.hpp"

#include <algorithm>
#include <functional>

#include "record/case_identity.hpp"
#include "record/problem_version.hpp"
#include "report/terms.hpp"

namespace kjudge {
namespace {

template <class T>
using Likeness = std::function<bool(const T&, const T&)>;

/// Tries each likeness in turn on what is still unpaired.
template <class T>
std::vector<Pair<T>> pair_up(const std::vector<T>& older, const std::vector<T>& newer,
                             const std::vector<Likeness<T>>& likenesses) {
  std::vector<Pair<T>> pairs(older.size());
  for (size_t i = 0; i < older.size(); ++i) pairs[i].older = &older[i];
  std::vector<const T*> unpaired(newer.size());
  for (size_t i = 0; i < newer.size(); ++i) unpaired[i] = &newer[i];
  for (const Likeness<T>& alike : likenesses) {
    for (Pair<T>& pair : pairs) {
      if (pair.newer != nullptr) continue;
      const auto found =
          std::ranges::find_if(unpaired, [&](const T* one) { return alike(*pair.older, *one); });
      if (found == unpaired.end()) continue;
      pair.newer = *found;
      unpaired.erase(found);
    }
  }
  for (const T* added : unpaired) pairs.push_back({nullptr, added});
  return pairs;
}

}  // namespace

std::string_view what_changed(const Result& a, const Result& b) {
  if (const std::string_view source = changed_source(a, b); !source.empty()) return source;
  // What a batch refuses before it chooses any cases has no terms.
  const auto refused = [](const Result& one) { return one.cases.empty() && one.suite.empty(); };
  if (refused(a) || refused(b)) return "";
  const Terms one = terms_of(a);
  const Terms other = terms_of(b);
  if (one.baseline != other.baseline) return "baseline";
  if (one.backward != other.backward) return "choice of --backward";
  return one.platform_decides != other.platform_decides ? "choice of --tolerance" : "";
}

std::vector<Pair<Result>> pair_results(const Record& older, const Record& newer, bool force,
                                       bool by_name) {
  const auto same_version = [&](const Result& a, const Result& b) {
    return force || what_changed(a, b).empty();
  };
  const auto same_name = [&](const Result& a, const Result& b) {
    return a.task == b.task && a.submission.name == b.submission.name && same_version(a, b);
  };
  const auto same_submission = [&](const Result& a, const Result& b) {
    return same_name(a, b) && a.submission.author == b.submission.author && a.config == b.config;
  };
  const auto alone = [&](const Result& a, const Result& b) {
    const auto of_config = [&](const Result& one) {
      return one.task == a.task && one.config == a.config;
    };
    const auto of_task = [&](const Result& one) { return one.task == a.task; };
    const auto once = [&](const auto& fits) {
      return fits(b) && std::ranges::count_if(older.results, fits) == 1 &&
             std::ranges::count_if(newer.results, fits) == 1;
    };
    return (once(of_config) || once(of_task)) && same_version(a, b);
  };
  if (by_name) {
    const auto same_author = [&](const Result& a, const Result& b) {
      return same_name(a, b) && a.submission.author == b.submission.author;
    };
    return pair_up<Result>(older.results, newer.results, {same_submission, same_author});
  }
  return pair_up<Result>(older.results, newer.results, {same_submission, same_name, alone});
}

std::vector<Pair<CaseResult>> pair_cases(const Result& older, const Result& newer) {
  const auto same_id = [](const CaseResult& a, const CaseResult& b) {
    if (a.settings && b.settings && a.settings != b.settings) return false;
    return a.id == b.id && (!has_known_inputs(a) || !has_known_inputs(b) || is_same_case(a, b));
  };
  return pair_up<CaseResult>(older.cases, newer.cases, {same_id, is_same_case});
}

}  // namespace kjudge
