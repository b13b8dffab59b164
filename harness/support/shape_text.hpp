// A shape as people read and type it.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace kjudge {

/// "32x64x56x56".
inline std::string format_shape(std::span<const int64_t> shape) {
  std::string text;
  for (const int64_t size : shape) {
    if (!text.empty()) text += 'x';
    text += std::to_string(size);
  }
  return text;
}

}  // namespace kjudge
