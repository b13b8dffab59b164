// A kj_solve that names every tensor and parameter, and computes nothing yet.
#pragma once

#include <string>

#include "protocol/case_layout.hpp"

namespace kjudge {

/// The layout's tensors and parameters, a line each, in the terms of kj_call.
std::string describe_call(const CaseLayout& layout);

/// Throws Failure if no kj_call can express the layout.
std::string kernel_skeleton(const CaseLayout& layout, bool for_gpu);

}  // namespace kjudge
