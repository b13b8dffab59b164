// Per-element work for outputs that a framework made, in one definition for both devices.
#pragma once

#include "device/comparison.hpp"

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

/// A bound of share * (|exact| + scale) around a reference's exact output.
struct Nearness {
  Values exact;
  double share = 0;
  double scale = 0;
  Values plain;  ///< the reference in its own precision
  /// Its error at an element widens the bound there this many times, as where rounding tips a
  /// comparison.
  double plain_errors = 0;
};

KJ_PORTABLE inline Expected expect_near(const Nearness& near, int64_t index) {
  const double exact = near.exact.at(index);
  const double plain = near.plain.at(index);
  // What float64 alone can hold, such as its own lowest value as a mask, is no guide.
  if (!is_finite(plain) || !(fabs(exact) <= dtype_max(near.plain.dtype))) {
    return {plain, near.share * (fabs(plain) + near.scale)};
  }
  return {exact, near.share * (fabs(exact) + near.scale) + near.plain_errors * fabs(plain - exact)};
}

}  // namespace kjudge
