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

/// What makes two results of one task unlike, such as "reference" or "baseline"; or "" for nothing.
std::string_view what_changed(const Result& a, const Result& b);

// The pairs are in the old record's order, followed by what was added.

/// Results that are unlike pair only if `force` is set.
/// Unless `by_name`, a task's only result on each side pairs whatever its submission is called.
std::vector<Pair<Result>> pair_results(const Record& older, const Record& newer, bool force,
                                       bool by_name);
std::vector<Pair<CaseResult>> pair_cases(const Result& older, const Result& newer);

}  // namespace kjudge
