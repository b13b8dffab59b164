// Whether Hopper's own instructions are there, and the small ones among them.
//
// wgmma exists only in code compiled for sm_90a. A kernel that uses it has an empty body in every
// other build, and the host asks has_wgmma() before it launches one.
#pragma once

#include <cstdint>

#include "cuda/common/warp.cuh"

namespace kjudge::kernels {

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
inline constexpr bool kCompiledWithWgmma = true;
#else
inline constexpr bool kCompiledWithWgmma = false;
#endif

/// Four warps that issue a wgmma together.
inline constexpr int kWarpgroup = 4 * kWarp;

/// Never launched. Its launch bound tells the host which build of this module the driver loaded,
/// since no attribute tells sm_90a from sm_90.
static __global__ void __launch_bounds__(kCompiledWithWgmma ? kWarpgroup : kWarp) wgmma_probe() {}

inline bool has_wgmma() {
  cudaFuncAttributes attributes{};
  cudaFuncGetAttributes(&attributes, wgmma_probe);
  return attributes.maxThreadsPerBlock == kWarpgroup;
}

/// The shuffle shows the compiler that all lanes agree, so that what is computed from the index
/// stays in the uniform registers, from which wgmma and the copy engine take their addresses.
__device__ inline int warp_index() { return __shfl_sync(kAllLanes, threadIdx.x / kWarp, 0); }

/// True in one lane of a whole warp, the same one every time.
__device__ inline bool is_elected_lane() {
  uint32_t elected;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }"
               : "=r"(elected));
  return elected != 0;
}

/// A warpgroup gives up its registers beyond `Count` a thread, for another to claim.
template <int Count>
__device__ void release_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Count));
}

template <int Count>
__device__ void claim_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Count));
}

/// __syncthreads for a whole cluster. It does not order accesses to memory.
__device__ inline void meet_cluster() {
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}

}  // namespace kjudge::kernels
