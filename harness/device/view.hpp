// Reads outputs that a framework made, in one definition for both devices.
#pragma once

#include <kjudge_portable.h>

#include <cstddef>

namespace kjudge {

/// A tensor with any strides, in device memory.
struct View {
  static constexpr int kMostAxes = 16;

  const std::byte* data = nullptr;
  int element_bytes = 4;
  int axes = 0;
  // Plain arrays, since device code reads them.
  int64_t sizes[kMostAxes] = {};
  int64_t strides[kMostAxes] = {};  ///< in elements
};

/// Copies the element that has this index in row-major order.
KJ_PORTABLE inline void gather_element(const View& view, int64_t index, std::byte* to) {
  int64_t from = 0;
  int64_t rest = index;
  for (int axis = view.axes - 1; axis > 0; rest /= view.sizes[axis--]) {
    from += rest % view.sizes[axis] * view.strides[axis];
  }
  from += rest * view.strides[0];
  for (int byte = 0; byte < view.element_bytes; ++byte) {
    to[index * view.element_bytes + byte] = view.data[from * view.element_bytes + byte];
  }
}

}  // namespace kjudge
