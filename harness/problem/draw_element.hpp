// One input element, rounded to its dtype.
#pragma once

#include <kjudge_dtypes.h>

#include "problem/distribution.hpp"

namespace kjudge {

KJ_PORTABLE inline void draw_element(const InputRecipe& recipe, int64_t index, void* tensor) {
  if (recipe.dtype == KJ_INT64) {
    static_cast<int64_t*>(tensor)[index] = draw::integer(recipe, index);
    return;
  }
  if (recipe.dtype == KJ_INT32) {
    static_cast<int32_t*>(tensor)[index] = static_cast<int32_t>(draw::integer(recipe, index));
    return;
  }
  const float value = draw::value(recipe, index);
  if (recipe.dtype == KJ_FLOAT32) {
    static_cast<float*>(tensor)[index] = value;
  } else if (recipe.distribution == Distribution::kBits) {  // rounding would tidy the NaNs
    static_cast<uint16_t*>(tensor)[index] =
        static_cast<uint16_t>(reinterpret_bits<uint32_t>(value) >> 16);
  } else if (recipe.dtype == KJ_FLOAT16) {
    static_cast<kj::float16*>(tensor)[index] = value;
  } else {
    static_cast<kj::bfloat16*>(tensor)[index] = value;
  }
}

}  // namespace kjudge
