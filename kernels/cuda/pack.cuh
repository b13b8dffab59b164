// Wide memory accesses, and the choice among a kernel's compiled forms.
#pragma once

#include <kjudge.h>

#include <type_traits>

#include "cuda/plan.hpp"

namespace kjudge::kernels {

/// Floats that move in one instruction.
template <int Width>
struct alignas(Width * sizeof(float)) Pack {
  float at[Width];
};

/// Calls `launch` with the width as a compile-time constant.
template <class Launch>
void with_width(int width, Launch launch) {
  if (width == 4) return launch(std::integral_constant<int, 4>());
  if (width == 2) return launch(std::integral_constant<int, 2>());
  launch(std::integral_constant<int, 1>());
}

/// Calls `launch` with a value of the narrowest index type that reaches every element.
template <class Launch>
void with_index(int64_t elements, Launch launch) {
  if (fits_32_bits(elements)) return launch(uint32_t{});
  launch(uint64_t{});
}

inline unsigned grid_for(int64_t items, int64_t per_block) {
  return static_cast<unsigned>(divide_up(items, per_block));
}

}  // namespace kjudge::kernels
