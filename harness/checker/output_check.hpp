// Compares the captured outputs of one call with the reference.
#pragma once

#include "checker/checker.hpp"
#include "protocol/failure.hpp"
#include "worker/case_buffers.hpp"

namespace kjudge {

struct Check {
  Tally tally;
  std::optional<Failure> failure;  ///< a wrong answer, or a skip if the inputs left the contract
};

/// `call` counts from 1.
Check check_outputs(Device& device, Problem& problem, const CaseBuffers& stage, uint32_t poison,
                    int64_t call);

}  // namespace kjudge
