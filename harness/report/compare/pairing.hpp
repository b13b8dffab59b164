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

// The old order stands, and the added follow.
std::vector<Pair<Result>> pair_results(const Record& older, const Record& newer);
std::vector<Pair<CaseResult>> pair_cases(const Result& older, const Result& newer);

}  // namespace kjudge
