// A record without what would tell an entrant about its hidden cases. Every report for entrants is
// written from such a view, so no writer needs to know what is secret.
#pragma once

#include "record/record.hpp"

namespace kjudge {

bool has_hidden_cases(const Result& result);

/// A hidden case keeps its verdict, its two times and its speedup, under the id hidden-N.
///
/// `earlier` is the record that this one is to be compared with. A hidden case whose inputs have
/// changed since then gets another id, so that the two do not pair.
Record entrants_view(Record record, const Record& earlier = {});
Result entrants_view(Result result, const Record& earlier = {});

}  // namespace kjudge
