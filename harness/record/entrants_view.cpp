#include "record/entrants_view.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "record/case_identity.hpp"
#include "record/mean_speedup.hpp"
#include "record/problem_version.hpp"

namespace kjudge {
namespace {

/// What entrants call each hidden case, by its id. An id may spell out the shape.
std::map<std::string, std::string> public_ids(const Result& result) {
  std::map<std::string, std::string> ids;
  const auto add = [&](const std::string& id) {
    ids.emplace(id, fmt::format("hidden-{}", ids.size() + 1));
  };
  if (result.hidden_cases) std::ranges::for_each(*result.hidden_cases, add);
  for (const CaseResult& one : result.cases) {
    if (one.hidden == true) add(one.id);
  }
  return ids;
}

/// The hidden cases that the earlier record has for the same submission, by their public ids.
std::map<std::string, const CaseResult*> earlier_cases(const Result& result,
                                                       const Record& earlier) {
  std::map<std::string, const CaseResult*> cases;
  for (const Result& other : earlier.results) {
    if (other.task != result.task) continue;
    const bool same_submission = other.submission.name == result.submission.name;
    if (!cases.empty() && !same_submission) continue;
    const std::map<std::string, std::string> ids = public_ids(other);
    for (const CaseResult& one : other.cases) {
      if (ids.contains(one.id)) cases[ids.at(one.id)] = &one;
    }
  }
  return cases;
}

/// It names what is kept, so that a field that is added later starts out hidden. Any of the floor,
/// the throughput and the bandwidth gives the case's size, once it is set beside the time.
CaseResult hidden_view(const CaseResult& one, const std::string& id) {
  CaseResult view{.id = id,
                  .edge_check = one.edge_check,
                  .hidden = true,
                  .distribution = id,  // it has no shape to tell it from the others
                  .verdict = one.verdict,
                  .message = std::string(one.verdict == Verdict::kAccepted ? "" : kHiddenMessage),
                  .allclose = one.allclose};
  if (const std::optional<Timing>& timing = one.timing) {
    view.timing = {.time_us = timing->time_us,
                   .baseline_us = timing->baseline_us,
                   .speedup = timing->speedup,
                   .speedup_ci = timing->speedup_ci,
                   .held = timing->held,
                   .wall_us = timing->wall_us,
                   .baseline_wall_us = timing->baseline_wall_us,
                   .wall_speedup = timing->wall_speedup,
                   .wall_speedup_ci = timing->wall_speedup_ci,
                   .stopped_by = timing->stopped_by,
                   .samples = {timing->samples.time_us, timing->samples.baseline_us, {}}};
  }
  return view;
}

/// Hidden cases run last. If a record has them earlier, the entry had seen them when it ran this
/// case, and could have repeated them.
void drop_entrys_words(CaseResult& one) {
  if (!one.message.empty()) one.message = kAfterHiddenMessage;
  one.warnings.clear();
  one.printed.clear();
  one.mismatch.reset();
}

}  // namespace

bool has_hidden_cases(const Result& result) {
  return (result.hidden_cases && !result.hidden_cases->empty()) ||
         std::ranges::any_of(result.cases,
                             [](const CaseResult& one) { return one.hidden == true; });
}

Result entrants_view(Result result, const Record& earlier) {
  if (!has_hidden_cases(result)) return result;
  const std::map<std::string, std::string> ids = public_ids(result);
  const std::map<std::string, const CaseResult*> before = earlier_cases(result, earlier);
  bool hidden_ran = false;
  for (CaseResult& one : result.cases) {
    if (const auto id = ids.find(one.id); id != ids.end()) {
      const auto old = before.find(id->second);
      const bool changed = old != before.end() && has_known_inputs(one) &&
                           has_known_inputs(*old->second) && !is_same_case(one, *old->second);
      one = hidden_view(one, id->second + (changed ? "-changed" : ""));
      hidden_ran = true;
      continue;
    }
    if (hidden_ran) drop_entrys_words(one);
    // Kernels are traced after every case has run, so a grid could spell out a hidden shape.
    if (one.timing) one.timing->kernel_trace.reset();
    // Both lead to the run's seed, and so to the hidden cases' values.
    one.seed = 0;
    one.replay.clear();
  }
  for (std::string& id : result.not_run) {
    if (ids.contains(id)) id = ids.at(id);
  }
  result.hidden_cases.emplace();
  for (size_t number = 1; number <= ids.size(); ++number)
    result.hidden_cases->push_back(fmt::format("hidden-{}", number));

  const auto gravest = std::ranges::max_element(result.cases, {}, &CaseResult::verdict);
  if (hidden_ran && is_failure(gravest->verdict))
    result.message = fmt::format("{}: {}", gravest->id, gravest->message);
  // There are few enough shapes to try them all against a config's hash.
  result.config_sha256 = pytorch_reference_hash(result);
  return result;
}

Result authors_view(Result result) {
  if (!has_hidden_cases(result)) return result;
  result = entrants_view(std::move(result));
  for (CaseResult& one : result.cases) {
    if (one.hidden == true) one.timing.reset();
  }
  if (result.speedup) set_speedup(result, mean_speedup(result));
  return result;
}

Record entrants_view(Record record, const Record& earlier) {
  if (std::ranges::none_of(record.results, has_hidden_cases)) return record;
  for (Result& result : record.results) result = entrants_view(std::move(result), earlier);
  record.seed = 0;
  if (record.batch) record.batch->fingerprint.clear();
  return record;
}

}  // namespace kjudge
