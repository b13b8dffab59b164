// The choice among a kernel's compiled forms, and launches that need more than <<<...>>>.
//
// Nothing here returns an error: CUDA keeps it, and kj::cuda_status reports it.
#pragma once

#include <type_traits>

#include "cuda/common/plan.hpp"

namespace kjudge::kernels {

/// Calls `body` with the choice that equals `value`, or else the last, as a constant.
template <int First, int... Rest, class Body>
void with_constant(int value, Body body) {
  if constexpr (sizeof...(Rest) > 0) {
    if (value != First) return with_constant<Rest...>(value, body);
  }
  body(std::integral_constant<int, First>());
}

/// Calls `body` with a value of the narrowest index type that reaches every element.
template <class Body>
void with_index(int64_t elements, Body body) {
  if (fits_32_bits(elements)) return body(uint32_t{});
  body(uint64_t{});
}

/// For __launch_bounds__: `wanted` blocks on a multiprocessor, or the most that its threads allow.
/// Turing has 1,024 threads, and every later GPU at least 1,536.
constexpr int resident_blocks(int threads, int wanted) {
#if __CUDA_ARCH__ >= 800
  return std::min(wanted, 1536 / threads);
#else
  return std::min(wanted, 1024 / threads);
#endif
}

inline unsigned grid_for(int64_t items, int64_t per_block) {
  return static_cast<unsigned>(divide_up(items, per_block));
}

/// Never launched. It stands for a kernel whose every block fills a multiprocessor. Being a
/// template, it is compiled only into the modules that ask.
template <class>
__global__ void cluster_probe() {}

/// The largest cluster that any kernel can launch, as a power of two. A whole H100 takes 16 blocks.
/// Smaller GPUs and MIG instances take fewer, and perhaps fewer than the portable 8.
template <class Unused>
int ask_cluster_blocks(int device) {
  const auto probe = cluster_probe<Unused>;
  int shared_bytes = 0;
  cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
  cudaFuncSetAttribute(probe, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
  cudaFuncSetAttribute(probe, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
  cudaLaunchConfig_t config{};
  config.gridDim = kLargestCluster;
  config.blockDim = kWarp;
  config.dynamicSmemBytes = static_cast<size_t>(shared_bytes);
  int blocks = kPortableCluster;
  if (cudaOccupancyMaxPotentialClusterSize(&blocks, probe, &config) != cudaSuccess) {
    cudaGetLastError();  // the launch will say so if the portable size is too large
    blocks = kPortableCluster;
  }
  return static_cast<int>(
      std::bit_floor(static_cast<unsigned>(std::clamp(blocks, 1, kLargestCluster))));
}

/// The present GPU, as `kernel` may use it: less its static shared memory, and less what its code
/// was not compiled for.
template <class Kernel>
Chip chip_for(Kernel kernel) {
  Chip chip;
  int device = 0;
  cudaFuncAttributes attributes{};
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&chip.processors, cudaDevAttrMultiProcessorCount, device);
  cudaDeviceGetAttribute(&chip.shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
  cudaFuncGetAttributes(&attributes, kernel);
  chip.shared_bytes -= static_cast<int>(attributes.sharedSizeBytes);
  chip.hopper = attributes.ptxVersion >= 90;
  if (chip.hopper) {
    // Asked once, since the judge shows a process only one GPU.
    static const int kClusterBlocks = ask_cluster_blocks<std::void_t<Kernel>>(device);
    chip.cluster_blocks = kClusterBlocks;
  }
  return chip;
}

struct Launch {
  unsigned blocks;
  int threads;
  int shared_bytes = 0;
  int cluster = 1;
  /// May start before the kernel ahead of it ends, and so must call wait_for_earlier_kernel.
  bool early = false;
  bool cooperative = false;

  template <class... Parameters, class... Arguments>
  void operator()(cudaStream_t stream, void (*kernel)(Parameters...),
                  Arguments... arguments) const {
    cudaLaunchAttribute attributes[3] = {};
    cudaLaunchConfig_t config{blocks,
                              static_cast<unsigned>(threads),
                              static_cast<size_t>(shared_bytes),
                              stream,
                              attributes,
                              0};
    const auto add = [&](cudaLaunchAttributeID id) -> cudaLaunchAttributeValue& {
      attributes[config.numAttrs].id = id;
      return attributes[config.numAttrs++].val;
    };
    if (cluster > 1)
      add(cudaLaunchAttributeClusterDimension).clusterDim = {static_cast<unsigned>(cluster), 1, 1};
    if (early)
      add(cudaLaunchAttributeProgrammaticStreamSerialization)
          .programmaticStreamSerializationAllowed = 1;
    if (cooperative) add(cudaLaunchAttributeCooperative).cooperative = 1;
    if (cluster > kPortableCluster)
      cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
    if (shared_bytes > 0)
      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
    cudaLaunchKernelEx(&config, kernel, arguments...);
  }
};

/// Lets an early launch behind this kernel take its place on the chip.
__device__ inline void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

__device__ inline void wait_for_earlier_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

}  // namespace kjudge::kernels
