// From a submission's cases to its verdict and its speedup.
#pragma once

#include <vector>

#include "protocol/messages.hpp"

namespace kjudge {

/// Accepted if at least one case is, and every other is accepted or skipped; else the gravest
/// case's verdict. If cases were not run and none failed, nothing is known: that is `skipped`.
void conclude(Result& result);

/// Afterwards, with the probes of each accepted case. An answer that passed on all of them makes an
/// accepted result weak if it is truly right, and otherwise a judge_error.
void weigh_probes(const std::vector<Probes>& cases, Result& result);

}  // namespace kjudge
