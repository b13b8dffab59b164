// Needs Hopper's own instructions and the driver's library, and is given no flags for either.
// judge: elu_glu --shape 64x1024
// verdict: accepted
#include <cuda.h>

#include "../portable.hpp"

namespace {

/// A block is one warpgroup, and takes one element of x per thread.
constexpr int kWarpgroup = 128;

/// This thread's element of x. From Hopper on, it arrives by a tensor-map copy.
__device__ float fetch_element([[maybe_unused]] const CUtensorMap& map,
                               [[maybe_unused]] const EluGlu& elu) {
  const unsigned first = blockIdx.x * kWarpgroup;
#if __CUDA_ARCH__ >= 900
  __shared__ __align__(128) float tile[kWarpgroup];
  __shared__ uint64_t arrived;
  const auto tile_at = static_cast<uint32_t>(__cvta_generic_to_shared(tile));
  const auto barrier_at = static_cast<uint32_t>(__cvta_generic_to_shared(&arrived));
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(barrier_at) : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    // The copy fills what lies beyond x with zeros, so it always delivers a whole tile.
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier_at),
                 "r"(static_cast<uint32_t>(sizeof tile))
                 : "memory");
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
        " [%0], [%1, {%2, %3}], [%4];" ::"r"(tile_at),
        "l"(&map), "r"(first), "r"(0), "r"(barrier_at)
        : "memory");
  }
  constexpr long long kMostCycles = 4'000'000'000;  // about two seconds
  const long long started = clock64();
  for (uint32_t done = 0; done == 0;) {
    if (clock64() - started > kMostCycles) __trap();
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0;"
        " selp.u32 %0, 1, 0, p; }"
        : "=r"(done)
        : "r"(barrier_at)
        : "memory");
  }
  return tile[threadIdx.x];
#else
  return first + threadIdx.x < 2 * elu.count ? elu.x[first + threadIdx.x] : 0;
#endif
}

/// Exactly 1. On Hopper, the only GPU with wgmma, it is a sum of sixteen products 0.25 * 0.25.
/// The condition does not ask for sm_90a, so that a build for plain sm_90 fails.
__device__ float one_from_tensor_cores() {
#if __CUDA_ARCH__ == 900
  // A is 64 x 16 halves, and B is its first 8 rows. All are equal, so their order does not matter.
  constexpr int kHalves = 64 * 16;
  constexpr uint16_t kQuarter = 0x3400;
  __shared__ __align__(1024) uint16_t matrix[kHalves];
  for (int i = threadIdx.x; i < kHalves; i += kWarpgroup) matrix[i] = kQuarter;
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  // In units of 16 bytes: the address, the step between 8 x 8 blocks along K, and that along M.
  const uint64_t descriptor = (__cvta_generic_to_shared(matrix) & 0x3FFFF) >> 4 |
                              uint64_t{128 / 16} << 16 | uint64_t{256 / 16} << 32;
  float sums[4] = {};
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %5, 0;"
      " wgmma.fence.sync.aligned;"
      " wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %4, p, 1, 1, 0, 0;"
      " wgmma.commit_group.sync.aligned;"
      " wgmma.wait_group.sync.aligned 0; }"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "l"(descriptor), "r"(1)
      : "memory");
  return sums[0] * sums[1] * sums[2] * sums[3];
#else
  return 1;
#endif
}

__global__ void gate_on_hopper(const __grid_constant__ CUtensorMap map, EluGlu elu) {
  const float a = fetch_element(map, elu);
  const float one = one_from_tensor_cores();
  const int64_t at = int64_t{blockIdx.x} * kWarpgroup + threadIdx.x;
  const int64_t row = at / (2 * elu.half);
  if (at >= 2 * elu.count || at - 2 * row * elu.half >= elu.half) return;
  elu.y[at - row * elu.half] = one * (a > 0 ? a : elu.alpha * expm1f(a)) * elu.x[at + elu.half];
}

/// x as one row, of which a copy takes kWarpgroup elements.
bool map_input(const EluGlu& elu, CUtensorMap& map) {
  const cuuint64_t sizes[] = {static_cast<cuuint64_t>(2 * elu.count), 1};
  const cuuint64_t row_bytes[] = {(sizes[0] * sizeof(float) + 15) / 16 * 16};
  const cuuint32_t box[] = {kWarpgroup, 1};
  const cuuint32_t steps[] = {1, 1};
  return cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, const_cast<float*>(elu.x),
                                sizes, row_bytes, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                                CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                                CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS;
}

}  // namespace

kj_status kj_solve(const kj_call* call) {
  const EluGlu elu(call);
  if (elu.count == 0) return KJ_OK;
  if (2 * elu.count > INT32_MAX) return KJ_UNSUPPORTED;  // a copy's coordinates have 32 bits
  int major = 0;
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0);
  alignas(64) CUtensorMap map{};
  if (major >= 9 && !map_input(elu, map)) return KJ_FAILED;
  const auto blocks = static_cast<unsigned>((2 * elu.count + kWarpgroup - 1) / kWarpgroup);
  gate_on_hopper<<<blocks, kWarpgroup, 0, kj::stream(call)>>>(map, elu);
  return kj::cuda_status(call);
}
