// A case's seeds, and the part of its result that is known before it runs.
#pragma once

#include <cstdint>

#include "judge/case_job.hpp"

namespace kjudge {

/// Its seed depends on the run's seed and on what the case is, not on its name or its neighbours.
CaseResult blank_result(const CaseJob& job);

/// The seed of a model's weights and random draws, which a worker is told. It is a hash, so it
/// gives away neither the run's seed nor any inputs.
uint64_t model_seed(uint64_t run_seed);

/// A seed with new inputs and the other's weights, for which a warm checker is calibrated.
uint64_t with_model_of(uint64_t run_seed, uint64_t other);

/// The shape and dtype are the first input's.
void describe_inputs(const CaseLayout& layout, CaseResult& result);

}  // namespace kjudge
