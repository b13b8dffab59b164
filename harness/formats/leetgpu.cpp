// LeetGPU's format: a folder with a challenge.py.
#include "formats/pointer_problem.hpp"

namespace kjudge {
namespace {

constexpr PointerPlatform kLeetGpu{"leetgpu", "challenge.py", "solve"};

}  // namespace

ProblemFormat leetgpu_format() {
  return {[](const ProblemQuery& query) { return holds_problem_of(kLeetGpu, query); },
          [](const ProblemQuery& query) { return read_pointer_problem(kLeetGpu, query); }};
}

}  // namespace kjudge
