// Which result or case of a new record stands for which of an old one.
#pragma once

#include "record/record.hpp"

namespace kjudge {

/// One of the two is null for what was added or removed.
template <class T>
struct Pair {
  const T* older = nullptr;
  const T* newer = nullptr;
};

// The pairs are in the old record's order, followed by what was added.

/// Results that were judged against different references or baselines pair only if `force` is set.
/// Unless `by_name`, a task's only result on each side pairs whatever its submission is called.
std::vector<Pair<Result>> pair_results(const Record& older, const Record& newer, bool force,
                                       bool by_name);
std::vector<Pair<CaseResult>> pair_cases(const Result& older, const Result& newer);

}  // namespace kjudge
