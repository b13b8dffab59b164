// Which version of its problem a result was judged against.
#pragma once

#include <string>
#include <string_view>

#include "record/record.hpp"

namespace kjudge {

/// The hash of the result's PyTorch reference, or "" if its problem is of another kind.
std::string pytorch_reference_hash(const Result& result);

/// What the two results' hashes show to differ: "reference", "baseline", or "" for nothing. A hash
/// that a record lacks, as those of the first release do, shows no difference.
std::string_view changed_source(const Result& a, const Result& b);

}  // namespace kjudge
