// A record without what would tell an entrant about its hidden cases. Every report for entrants is
// written from such a view, so no writer needs to know what is secret.
#pragma once

#include <string_view>

#include "record/record.hpp"

namespace kjudge {

/// What a view says in place of a message.
inline constexpr std::string_view kHiddenMessage = "the case is hidden";
inline constexpr std::string_view kAfterHiddenMessage =
    "its message is left out, since a hidden case ran before";

bool has_hidden_cases(const Result& result);

/// A hidden case keeps its verdict, its two times and its speedup, under the id hidden-N.
///
/// `earlier` is the record that this one is to be compared with. A hidden case whose inputs have
/// changed since then gets another id, so that the two do not pair.
Record entrants_view(Record record, const Record& earlier = {});
Result entrants_view(Result result, const Record& earlier = {});

/// The view for a pull request's author. An entry can spell a size in its time, so a hidden case
/// keeps only its verdict, and the speedup is that of the visible cases.
Result authors_view(Result result);

}  // namespace kjudge
