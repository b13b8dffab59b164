// The part of a case's result that is known before it runs.
#pragma once

#include "protocol/messages.hpp"

namespace kjudge {

/// Its seed depends on the run's seed and on what the case is, not on its name or its neighbours.
CaseResult blank_result(const CaseJob& job);

/// The shape and dtype are the first input's.
void describe_inputs(const Signature& signature, CaseResult& result);

}  // namespace kjudge
