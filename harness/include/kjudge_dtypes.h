/* For C++ submissions that take float16 and bfloat16 as well as float32. It is apart from kjudge.h
 * since CUDA's headers for these types add to every build. */
#ifndef KJUDGE_DTYPES_H
#define KJUDGE_DTYPES_H

#include <kjudge.h>

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#else
#include <bit>
#endif

namespace kj {

/* Both convert to float, and from float by rounding to the nearest. Do arithmetic in float. */
#ifdef __CUDACC__
using float16 = __half;
using bfloat16 = __nv_bfloat16;
#else
class float16 {
 public:
  float16() = default;
  float16(float value) {
    const auto word = std::bit_cast<uint32_t>(value);
    const uint32_t size = word & 0x7FFFFFFFU;
    /* Adding a half rounds away all below 2^-24, the step between subnormal values. */
    const uint32_t small = std::bit_cast<uint32_t>(std::bit_cast<float>(size) + 0.5F) & 0x7FFU;
    const uint32_t usual = (size - (112U << 23) + 0xFFFU + (size >> 13 & 1U)) >> 13;
    const uint32_t finite = size < (113U << 23) ? small : (usual < 0x7C00U ? usual : 0x7C00U);
    bits_ = static_cast<uint16_t>((word >> 16 & 0x8000U) | (size > 0x7F800000U ? 0x7E00U : finite));
  }
  operator float() const {
    const uint32_t size = bits_ & 0x7FFFU;
    const auto small = std::bit_cast<uint32_t>(static_cast<float>(size) * 0x1p-24F);
    const uint32_t usual = (size << 13) + ((size < 0x7C00U ? 112U : 224U) << 23);
    return std::bit_cast<float>((bits_ & 0x8000U) << 16 | (size < 0x400U ? small : usual));
  }

 private:
  uint16_t bits_;
};

class bfloat16 {
 public:
  bfloat16() = default;
  bfloat16(float value) {
    const auto word = std::bit_cast<uint32_t>(value);
    const bool is_nan = (word & 0x7FFFFFFFU) > 0x7F800000U;
    bits_ = static_cast<uint16_t>(
        (is_nan ? word | 0x400000U : word + 0x7FFFU + (word >> 16 & 1U)) >> 16);
  }
  operator float() const { return std::bit_cast<float>(uint32_t{bits_} << 16); }

 private:
  uint16_t bits_;
};
#endif

/* Calls `body` with a value of the first input's element type, and returns what it returns:
 * `return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });` */
template <class Body>
auto with_dtype(const kj_call* call, Body body) {
  if (call->inputs[0].dtype == KJ_FLOAT16) return body(float16());
  if (call->inputs[0].dtype == KJ_BFLOAT16) return body(bfloat16());
  return body(float());
}

}  // namespace kj

#endif /* KJUDGE_DTYPES_H */
