// What a recorded case is, apart from its id.
#pragma once

#include <string>

#include "record/record.hpp"

namespace kjudge {

/// The shape, the parameters and an unusual dtype: "2x6x5x5-groups=3-float16".
std::string describe_shape(const CaseResult& one);

/// Equal for two cases if they are the same problem, whatever their ids.
std::string case_identity(const CaseResult& one);

}  // namespace kjudge
