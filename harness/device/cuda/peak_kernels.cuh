// Kernels that only multiply and add, each with one kind of instruction, for a number of steps.
//
// Their operands are normal random numbers. A multiplier draws more power the more of its bits
// change, and the GPU answers with a lower clock, so zeros would give a peak that no product of
// real data could reach.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "device/cuda/runtime.cuh"

namespace kjudge::gpu {

enum class Product { kFloat8, kFloat16, kBfloat16, kTf32, kFloat64 };

/// The operands' standard deviation. At 0 they are all zero, which gives the data sheet's peak.
inline constexpr float kOperandSpread = 1;

inline constexpr int kWarpThreads = 32;
inline constexpr int kWarpgroup = 4 * kWarpThreads;

/// Never launched. Its attributes tell the host which build the driver loaded: the launch bound
/// stands for sm_90a, which no attribute tells from sm_90.
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
static __global__ void __launch_bounds__(kWarpgroup) build_probe() {}
#else
static __global__ void __launch_bounds__(kWarpThreads) build_probe() {}
#endif

/// Nearly normal: the sum of four uniform numbers.
__device__ inline float draw_operand(int index) {
  constexpr float kMean = 2 * 65535;
  constexpr float kDeviation = 37837;
  const uint64_t bits = mix(blockIdx.x, index);
  uint32_t sum = 0;
  for (int shift = 0; shift < 64; shift += 16) sum += bits >> shift & 0xFFFF;
  return (static_cast<float>(sum) - kMean) * (kOperandSpread / kDeviation);
}

/// As many operands as fit in 32 bits.
template <Product Type>
__device__ uint32_t draw_word(int index) {
  const auto draw = [&](int part) { return draw_operand(4 * index + part); };
  if constexpr (Type == Product::kFloat8) {
    return __nv_fp8x4_e4m3(float4{draw(0), draw(1), draw(2), draw(3)}).__x;
  } else if constexpr (Type == Product::kFloat16) {
    return reinterpret_bits<uint32_t>(__half2_raw(__floats2half2_rn(draw(0), draw(1))));
  } else if constexpr (Type == Product::kBfloat16) {
    return reinterpret_bits<uint32_t>(__nv_bfloat162_raw(__floats2bfloat162_rn(draw(0), draw(1))));
  } else {
    return __float_as_uint(draw(0));
  }
}

template <class T, int Count>
__device__ void keep_sums(const T (&sums)[Count], uint32_t* sink) {
  T total = 0;
#pragma unroll
  for (int i = 0; i < Count; ++i) total += sums[i];
  keep(__float_as_uint(static_cast<float>(total)), sink);
}

// The ordinary cores. All of a thread's sums take the same two factors, which then stay in the
// operand cache. Reading more than one register from a bank would stall an instruction.

inline constexpr int kFmaSums = 16;
inline constexpr int kFmaRepeats = 32;
inline constexpr double kFmaStepFlops = 2.0 * kThreads * kFmaSums * kFmaRepeats;

template <class T>
__global__ void __launch_bounds__(kThreads) fma_kernel(int steps, uint32_t* sink) {
  const auto draw = [](int index) -> T { return draw_operand(index * kThreads + threadIdx.x); };
  const T a = draw(kFmaSums);
  const T b = draw(kFmaSums + 1);
  T sums[kFmaSums];
#pragma unroll
  for (int i = 0; i < kFmaSums; ++i) sums[i] = draw(i);
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
#pragma unroll
    for (int i = 0; i < kFmaRepeats * kFmaSums; ++i)
      sums[i % kFmaSums] = fma(a, b, sums[i % kFmaSums]);
  }
  keep_sums(sums, sink);
}

// The tensor cores through mma. A step adds to each of a warp's 4 x 4 tiles of 16 x 8 sums.

inline constexpr int kMmaSide = 4;
template <Product Type>
inline constexpr int kMmaTerms = Type == Product::kFloat64 ? 4
                                 : Type == Product::kTf32  ? 8
                                                           : 16;
template <Product Type>
inline constexpr double kMmaStepFlops = 2.0 * 16 * 8 *
                                        kMmaTerms<Type>* kMmaSide* kMmaSide*(kThreads /
                                                                             kWarpThreads);

// clang-format off
#define KJ_MMA(SHAPE_AND_TYPES)                                                        \
  asm volatile("mma.sync.aligned." SHAPE_AND_TYPES                                     \
               " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"      \
               : "+f"(to[0]), "+f"(to[1]), "+f"(to[2]), "+f"(to[3])                    \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))
// clang-format on

/// Empty in a build that lacks the instruction, where the host does not launch it.
template <Product Type>
__device__ void mma(float* to, const uint32_t* a, const uint32_t* b) {
#if __CUDA_ARCH__ >= 800
  if constexpr (Type == Product::kFloat16) KJ_MMA("m16n8k16.row.col.f32.f16.f16.f32");
  if constexpr (Type == Product::kBfloat16) KJ_MMA("m16n8k16.row.col.f32.bf16.bf16.f32");
  if constexpr (Type == Product::kTf32) KJ_MMA("m16n8k8.row.col.f32.tf32.tf32.f32");
#elif __CUDA_ARCH__ >= 750
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    asm volatile(
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"
        " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+f"(to[0]), "+f"(to[1]), "+f"(to[2]), "+f"(to[3])
        : "r"(a[2 * half]), "r"(a[2 * half + 1]), "r"(b[half]));
  }
#endif
}

template <Product Type>
__device__ void mma([[maybe_unused]] double* to, [[maybe_unused]] const double* a,
                    [[maybe_unused]] const double* b) {
#if __CUDA_ARCH__ >= 900
  asm volatile(
      "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64"
      " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+d"(to[0]), "+d"(to[1]), "+d"(to[2]), "+d"(to[3])
      : "d"(a[0]), "d"(a[1]), "d"(b[0]));
#elif __CUDA_ARCH__ >= 800
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(to[2 * half]), "+d"(to[2 * half + 1])
                 : "d"(a[half]), "d"(b[0]));
  }
#endif
}

template <Product Type>
__global__ void __launch_bounds__(kThreads) mma_kernel(int steps, uint32_t* sink) {
  constexpr bool kDoubles = Type == Product::kFloat64;
  constexpr int kPerTile = 4;  // a lane's sums, and the most registers of one operand
  std::conditional_t<kDoubles, double, uint32_t> operands[2 * kMmaSide * kPerTile];
  std::conditional_t<kDoubles, double, float> sums[kMmaSide * kMmaSide * kPerTile] = {};
#pragma unroll
  for (int i = 0; i < 2 * kMmaSide * kPerTile; ++i) {
    if constexpr (kDoubles) {
      operands[i] = draw_operand(i * kThreads + threadIdx.x);
    } else {
      operands[i] = draw_word<Type>(i * kThreads + threadIdx.x);
    }
  }
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
#pragma unroll
    for (int tile = 0; tile < kMmaSide * kMmaSide; ++tile) {
      mma<Type>(&sums[tile * kPerTile], &operands[tile / kMmaSide * kPerTile],
                &operands[(kMmaSide + tile % kMmaSide) * kPerTile]);
    }
  }
  keep_sums(sums, sink);
}

}  // namespace kjudge::gpu
