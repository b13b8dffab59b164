// What LeetGPU's and Tensara's formats share: a problem is one Python file in its folder, and an
// entry is a function that is handed its inputs and its outputs.
#pragma once

#include "formats/formats.hpp"

namespace kjudge {

struct PointerPlatform {
  const char* name;  ///< also of its module in harness/python/kjudge_torch/formats
  const char* file;
  const char* entry_point;
};

bool holds_problem_of(const PointerPlatform& platform, const ProblemQuery& query);

/// The checker lists its cases, since that runs the file. Throws UsageError.
ProblemSpec read_pointer_problem(const PointerPlatform& platform, const ProblemQuery& query);

}  // namespace kjudge
