// What a recorded case is, apart from its id.
#pragma once

#include <string>

#include "record/record.hpp"

namespace kjudge {

/// Each input's shape, the parameters and any unusual dtype: "24x8,8x16-groups=3-float16".
std::string describe_shape(const CaseResult& one);

/// A text that is equal for two cases with the same inputs, axes, parameters and distribution,
/// whatever their ids.
std::string case_identity(const CaseResult& one);

/// Compares case_identity. If only one of the cases lists its inputs, as a record need not, the
/// first input's shape stands for them. Axes count only if both cases have them.
bool is_same_case(const CaseResult& a, const CaseResult& b);

/// False for a PyTorch reference's case that ended before the reference had made its inputs.
inline bool has_known_inputs(const CaseResult& one) {
  return !one.shape.empty() || !one.inputs.empty();
}

}  // namespace kjudge
