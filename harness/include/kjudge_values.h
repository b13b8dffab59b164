// Element types: their sizes, names and values.
#pragma once

#include <kjudge.h>

#include <array>
#include <cfloat>
#include <cmath>
#include <string_view>

#include <kjudge_portable.h>

namespace kjudge {

inline constexpr kj_dtype kFloat64 = KJ_FLOAT64;
inline constexpr kj_dtype kUint8 = KJ_UINT8;
inline constexpr kj_dtype kInt8 = KJ_INT8;

/// Indexed by kj_dtype. This file is for tasks, which have none of the later ones.
inline constexpr std::array<std::string_view, 8> kDtypeNames{
    "float32", "float16", "bfloat16", "int32", "int64", "float64", "uint8", "int8"};

inline std::string_view dtype_name(kj_dtype dtype) { return kDtypeNames.at(dtype); }

KJ_PORTABLE constexpr int dtype_bytes(kj_dtype dtype) {
  if (dtype == KJ_INT64 || dtype == kFloat64) return 8;
  if (dtype == kUint8 || dtype == kInt8) return 1;
  return dtype == KJ_FLOAT16 || dtype == KJ_BFLOAT16 ? 2 : 4;
}

/// The largest finite value.
KJ_PORTABLE constexpr double dtype_max(kj_dtype dtype) {
  if (dtype == KJ_FLOAT16) return 65504.0;
  if (dtype == kFloat64) return DBL_MAX;
  return dtype == KJ_BFLOAT16 ? 0x1.fep127 : FLT_MAX;
}

/// The raw bits of one element, zero-extended.
KJ_PORTABLE inline uint64_t load_bits(const void* data, kj_dtype dtype, int64_t index) {
  if (dtype_bytes(dtype) == 4) return static_cast<const uint32_t*>(data)[index];
  if (dtype_bytes(dtype) == 2) return static_cast<const uint16_t*>(data)[index];
  if (dtype_bytes(dtype) == 1) return static_cast<const uint8_t*>(data)[index];
  return static_cast<const uint64_t*>(data)[index];
}

KJ_PORTABLE inline double float16_value(uint32_t bits) {
  const int exponent = static_cast<int>(bits >> 10) & 31;
  const int fraction = static_cast<int>(bits) & 1023;
  const double sign = (bits & 0x8000) != 0 ? -1 : 1;
  if (exponent == 31) return fraction == 0 ? sign * INFINITY : NAN;
  if (exponent == 0) return sign * fraction * 0x1p-24;
  return sign * (1024 + fraction) * (1 << exponent) * 0x1p-25;
}

/// The number that an element's bits stand for.
KJ_PORTABLE inline double value_of(uint64_t bits, kj_dtype dtype) {
  const auto word = static_cast<uint32_t>(bits);
  if (dtype == KJ_FLOAT32) return reinterpret_bits<float>(word);
  if (dtype == KJ_BFLOAT16) return reinterpret_bits<float>(word << 16);
  if (dtype == KJ_FLOAT16) return float16_value(word);
  if (dtype == KJ_INT32) return static_cast<int32_t>(word);
  if (dtype == kFloat64) return reinterpret_bits<double>(bits);
  if (dtype == kInt8) return static_cast<int8_t>(word);
  return static_cast<double>(static_cast<int64_t>(bits));
}

/// Contiguous values in device memory.
struct Values {
  const void* data = nullptr;
  kj_dtype dtype = KJ_FLOAT32;

  KJ_PORTABLE double at(int64_t index) const {
    return value_of(load_bits(data, dtype, index), dtype);
  }
};

}  // namespace kjudge
