// From a submission's cases to its verdict and its speedup.
#pragma once

#include "record/record.hpp"

namespace kjudge {

/// Accepted if at least one case is, and every other is accepted or skipped; else the gravest
/// case's verdict. If cases were not run and none failed, nothing is known: that is `skipped`.
void conclude(Result& result);

}  // namespace kjudge
