// Hopper's tensor cores through wgmma, as in the main loop of a product that never ends. Each of a
// block's two warpgroups owns 64 x 256 sums. A step takes the next stage of shared memory: 128 rows
// of A and 256 of B, each row 128 bytes of terms.
//
// No product has its operands in shared memory for free: fetching them takes power, and so clock.
// Each step therefore fetches from L2 what a block must if it shares its rows of B with a second.
#pragma once

#include "device/cuda/peak_kernels.cuh"

namespace kjudge::gpu {

inline constexpr int kWgmmaThreads = kThreads + kWarpThreads;  ///< the last warp fetches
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

/// A step fetches one slice of A and one of B. Blocks stand in a grid with this many to a row.
/// Those of a row or a column fetch the same slices, which go round a panel. All the panels fit in
/// L2.
inline constexpr int kGridSide = 12;
inline constexpr int kSliceBytes = kRowsOfA * kRowBytes;
inline constexpr int kSlices = 16;
inline constexpr int kPanelWords = kSlices * kSliceBytes / 4;

inline int panel_count(int blocks) { return kGridSide + (blocks + kGridSide - 1) / kGridSide; }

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

/// One block for each panel.
template <Product Type>
__global__ void __launch_bounds__(kThreads) draw_panels(uint32_t* panels) {
  for (int i = threadIdx.x; i < kPanelWords; i += kThreads)
    panels[blockIdx.x * kPanelWords + i] = draw_word<Type>(i);
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
/// The warps that multiply and the one that fetches meet here after each step.
__device__ inline void keep_pace() {
  asm volatile("bar.sync 1, %0;" ::"n"(kWgmmaThreads) : "memory");
}

/// The copies of one block. Each stage has a barrier that counts their bytes. A product does not
/// wait for its own stage, since old operands serve as well as new ones.
struct Fetcher {
  const uint32_t* panels;
  uint32_t stages, barriers;  ///< addresses in shared memory

  __device__ uint32_t barrier(int step) const {
    return barriers + step % kStages * sizeof(uint64_t);
  }

  __device__ void start() const {
    for (int stage = 0; stage < kStages; ++stage)
      asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(barrier(stage)) : "memory");
  }

  __device__ void fetch(int step) const {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier(step)),
                 "n"(2 * kSliceBytes)
                 : "memory");
    const unsigned sources[] = {blockIdx.x % kGridSide, kGridSide + blockIdx.x / kGridSide};
    uint32_t to = stages + (step + kStages / 2) % kStages * kStageBytes;
    for (const unsigned panel : sources) {
      const uint32_t* from = panels + panel * kPanelWords + step % kSlices * (kSliceBytes / 4);
      asm volatile(
          "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, "
          "[%3];" ::"r"(to),
          "l"(from), "n"(kSliceBytes), "r"(barrier(step))
          : "memory");
      to += kSliceBytes;
    }
  }

  __device__ void wait(int step) const {
    constexpr int kMostTries = 1 << 20;
    uint32_t landed = 0;
    for (int tries = 0; step >= 0 && landed == 0; ++tries) {
      if (tries == kMostTries) __trap();
      asm volatile(
          "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;"
          "  selp.u32 %0, 1, 0, p; }"
          : "=r"(landed)
          : "r"(barrier(step)), "r"(step / kStages % 2)
          : "memory");
    }
  }

  /// By a whole warp.
  __device__ void run(int steps) const {
    for (int step = 0; step < steps; ++step) {
      if (threadIdx.x % kWarpThreads == 0) {
        wait(step - kStages);
        fetch(step);
      }
      __syncwarp();
      keep_pace();
    }
    for (int step = steps - kStages; step < steps; ++step) wait(step);
  }
};
#endif

template <Product Type>
__global__ void __launch_bounds__(kWgmmaThreads, 1)
    wgmma_kernel([[maybe_unused]] int steps, [[maybe_unused]] uint32_t* panels) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  extern __shared__ uint32_t words[];
  __shared__ uint64_t barriers[kStages];
  const auto unaligned = static_cast<uint32_t>(__cvta_generic_to_shared(words));
  const uint32_t first = (unaligned + kSwizzleBytes - 1) / kSwizzleBytes * kSwizzleBytes;
  const Fetcher fetcher{panels, first, static_cast<uint32_t>(__cvta_generic_to_shared(barriers))};
  if (threadIdx.x == 0) fetcher.start();
  for (int i = threadIdx.x; i < kWgmmaSharedBytes / 4; i += kWgmmaThreads)
    words[i] = draw_word<Type>(i);
  // The tensor cores and the copy engine reach shared memory by another path than those stores.
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();

  // The shuffle shows the compiler that the addresses are the same in every lane.
  const int warpgroup = __shfl_sync(~0U, threadIdx.x / kWarpgroup, 0);
  if (warpgroup == kThreads / kWarpgroup) return fetcher.run(steps);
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
    keep_pace();
  }
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  // Or the compiler might read the sums before that wait.
#pragma unroll
  for (float& sum : sums) asm volatile("" : "+f"(sum));
  keep_sums(sums, panels);
#endif
}

}  // namespace kjudge::gpu
