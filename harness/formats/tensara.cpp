// Tensara's format: a folder with a def.py.
#include "formats/pointer_problem.hpp"

namespace kjudge {
namespace {

constexpr PointerPlatform kTensara{"tensara", "def.py", "solution"};

}  // namespace

ProblemFormat tensara_format() {
  return {[](const ProblemQuery& query) { return holds_problem_of(kTensara, query); },
          [](const ProblemQuery& query) { return read_pointer_problem(kTensara, query); }};
}

}  // namespace kjudge
