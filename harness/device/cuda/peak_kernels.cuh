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

// Hopper's tensor cores through wgmma, as in the main loop of a product whose operands have all
// arrived. Each of a block's two warpgroups owns 64 x 256 sums. A step takes the next stage of
// shared memory: 128 rows of A and 256 of B, each row 128 bytes of terms.

inline constexpr int kWgmmaRows = 64;
inline constexpr int kWgmmaColumns = 256;
inline constexpr int kRowBytes = 128;
inline constexpr int kTermBytes = 32;  ///< of each row, that one instruction takes
inline constexpr int kRowsOfA = kThreads / kWarpgroup * kWgmmaRows;
inline constexpr int kStageBytes = (kRowsOfA + kWgmmaColumns) * kRowBytes;
inline constexpr int kStages = 4;
/// The swizzle works on addresses and repeats after eight rows, so stages start at a multiple.
inline constexpr int kSwizzleBytes = 8 * kRowBytes;
inline constexpr int kWgmmaSharedBytes = kStages * kStageBytes + kSwizzleBytes;
/// The sums start afresh this often, as a product's do. Sums that dwarf their terms change less.
inline constexpr int kStepsPerSum = 128;

template <Product Type>
inline constexpr int kOperandBytes = Type == Product::kFloat8 ? 1
                                     : Type == Product::kTf32 ? 4
                                                              : 2;
template <Product Type>
inline constexpr double kWgmmaStepFlops =
    2.0 * kRowsOfA* kWgmmaColumns* kRowBytes / kOperandBytes<Type>;

// PTX wants every register of the sums named, and only a macro can write an asm's operands.
// clang-format off
#define KJ_TEN(T) "%" #T "0, %" #T "1, %" #T "2, %" #T "3, %" #T "4, %" #T "5, %" #T "6, %" #T "7, %" #T "8, %" #T "9, "
#define KJ_SUM_NAMES                                                                               \
  KJ_TEN() KJ_TEN(1) KJ_TEN(2) KJ_TEN(3) KJ_TEN(4) KJ_TEN(5) KJ_TEN(6) KJ_TEN(7) KJ_TEN(8) KJ_TEN(9) \
  KJ_TEN(10) KJ_TEN(11) "%120, %121, %122, %123, %124, %125, %126, %127"
#define KJ_4(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define KJ_16(i) KJ_4(i), KJ_4(i + 4), KJ_4(i + 8), KJ_4(i + 12)
#define KJ_64(i) KJ_16(i), KJ_16(i + 16), KJ_16(i + 32), KJ_16(i + 48)
#define KJ_WGMMA(TERMS_AND_TYPES, TRANSPOSES)                                             \
  asm volatile("{ .reg .pred add; setp.ne.b32 add, %130, 0;"                              \
               "wgmma.mma_async.sync.aligned.m64n256" TERMS_AND_TYPES                     \
               " {" KJ_SUM_NAMES "}, %128, %129, add, 1, 1" TRANSPOSES "; }"              \
               : KJ_64(0), KJ_64(64) : "l"(a), "l"(b), "r"(add))
// clang-format on

/// Where wgmma finds rows in shared memory: their address, the steps within and between groups of
/// eight rows, all in units of 16 bytes, and the 128-byte swizzle.
__device__ inline uint64_t describe_rows(uint32_t address) {
  return uint64_t{1} << 62 | uint64_t{kSwizzleBytes / 16} << 32 | 1 << 16 |
         (address & 0x3FFFF) / 16;
}

template <Product Type>
__global__ void __launch_bounds__(kThreads, 1)
    wgmma_kernel([[maybe_unused]] int steps, [[maybe_unused]] uint32_t* sink) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  extern __shared__ uint32_t words[];
  for (int i = threadIdx.x; i < kWgmmaSharedBytes / 4; i += kThreads) words[i] = draw_word<Type>(i);
  // The tensor cores read shared memory by another path than those stores took.
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();

  const auto unaligned = static_cast<uint32_t>(__cvta_generic_to_shared(words));
  const uint32_t first = (unaligned + kSwizzleBytes - 1) / kSwizzleBytes * kSwizzleBytes;
  // The shuffle shows the compiler that the addresses are the same in every lane.
  const int warpgroup = __shfl_sync(~0U, threadIdx.x / kWarpgroup, 0);
  float sums[kWgmmaRows * kWgmmaColumns / kWarpgroup] = {};
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    const uint32_t stage = first + step % kStages * kStageBytes;
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int terms = 0; terms < kRowBytes; terms += kTermBytes) {
      const uint64_t a = describe_rows(stage + warpgroup * kWgmmaRows * kRowBytes + terms);
      const uint64_t b = describe_rows(stage + kRowsOfA * kRowBytes + terms);
      const int add = terms > 0 || step % kStepsPerSum != 0;
      if constexpr (Type == Product::kFloat8) KJ_WGMMA("k32.f32.e4m3.e4m3", "");
      if constexpr (Type == Product::kFloat16) KJ_WGMMA("k16.f32.f16.f16", ", 0, 0");
      if constexpr (Type == Product::kBfloat16) KJ_WGMMA("k16.f32.bf16.bf16", ", 0, 0");
      if constexpr (Type == Product::kTf32) KJ_WGMMA("k8.f32.tf32.tf32", "");
    }
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::: "memory");
  }
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  // Or the compiler might read the sums before that wait.
#pragma unroll
  for (float& sum : sums) asm volatile("" : "+f"(sum));
  keep_sums(sums, sink);
#endif
}

}  // namespace kjudge::gpu
