#include "judge/shrink.hpp"

#include <set>

#include "support/errors.hpp"

namespace kjudge {
namespace {

/// Ascending. Small sizes come first; then sizes around powers of two, where tiles end; then
/// steps that halve the distance to the present size, keeping or changing its parity.
std::set<int64_t> smaller_sizes(int64_t size) {
  std::set<int64_t> sizes{1, 2, 3, 4, 5, 6};
  for (int64_t power = 8; power < size; power *= 2) sizes.insert({power, power + 1, power + 2});
  for (int64_t step = size / 2; step > 0; step /= 2) sizes.insert({size - step, size - step - 1});
  std::erase_if(sizes, [&](int64_t other) { return other < 1 || other >= size; });
  return sizes;
}

bool is_valid(const Task& task, const Case& spec) {
  try {
    case_geometry(task, spec);
    return true;
  } catch (const UsageError&) {
    return false;
  }
}

}  // namespace

Shape shrink_shape(const Task& task, Case spec, const std::function<bool(const Case&)>& fails) {
  for (bool shrunk = element_count(spec.shape) > 0; shrunk;) {
    shrunk = false;
    for (size_t axis = 0; axis < spec.shape.size(); ++axis) {
      for (const int64_t size : smaller_sizes(spec.shape[axis])) {
        Case smaller = spec;
        smaller.shape[axis] = size;
        if (!is_valid(task, smaller) || !fails(smaller)) continue;
        spec = smaller;
        shrunk = true;
        break;
      }
    }
  }
  return spec.shape;
}

}  // namespace kjudge
