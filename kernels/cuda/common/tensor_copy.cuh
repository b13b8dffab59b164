// Hopper's tensor copy engine (TMA), which moves a panel between global and shared memory at one
// thread's request. Beyond a matrix's edges it reads zeros and writes nothing, so the kernels that
// use it need no code for partial tiles.
#pragma once

#include <cuda.h>

#include "cuda/common/fragment.cuh"
#include "cuda/common/hopper.cuh"
#include "cuda/common/mbarrier.cuh"
#include "cuda/common/panel.hpp"

namespace kjudge::kernels {

/// Row-major matrices of halves, one after another. A row is a whole number of 16-byte vectors.
struct Matrices {
  const void* data;
  int64_t rows;
  int64_t columns;
  int64_t count = 1;
};

/// Where a panel starts in them.
struct Corner {
  int row;
  int column;
  int matrix = 0;
};

/// Describes the matrices to the copy engine, for copies of `panel_rows` rows at a time. Returns
/// false if the driver refuses. The driver's function is looked up, so modules need no -lcuda.
inline bool describe(CUtensorMap& map, const Matrices& matrices, int panel_rows) {
  static const auto encode = [] {
    void* function = nullptr;
#if CUDART_VERSION >= 12050
    cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000, cudaEnableDefault);
#else
    cudaGetDriverEntryPoint("cuTensorMapEncodeTiled", &function, cudaEnableDefault);
#endif
    return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(function);
  }();
  const cuuint64_t sizes[] = {static_cast<cuuint64_t>(matrices.columns),
                              static_cast<cuuint64_t>(matrices.rows),
                              static_cast<cuuint64_t>(matrices.count)};
  const cuuint64_t stride_bytes[] = {sizes[0] * kHalfBytes, sizes[0] * sizes[1] * kHalfBytes};
  const cuuint32_t box[] = {kPanelColumns, static_cast<cuuint32_t>(panel_rows), 1};
  const cuuint32_t every_element[] = {1, 1, 1};
  // Having L2 fetch two lines at a time helps to stream rows of whole lines. With other rows it
  // made a matrix product 9% slower on an H200.
  const auto fetch = stride_bytes[0] % kLineBytes == 0 ? CU_TENSOR_MAP_L2_PROMOTION_L2_256B
                                                       : CU_TENSOR_MAP_L2_PROMOTION_L2_128B;
  return encode != nullptr &&
         encode(&map, CU_TENSOR_MAP_DATA_TYPE_UINT16, 3, const_cast<void*>(matrices.data), sizes,
                stride_bytes, box, every_element, CU_TENSOR_MAP_INTERLEAVE_NONE,
                CU_TENSOR_MAP_SWIZZLE_128B, fetch,
                CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS;
}

inline constexpr char kNotDescribed[] = "the driver would not describe a tensor to the copy engine";

/// Starts to fetch a description, which the first copy would otherwise wait for.
__device__ inline void prefetch(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

/// Starts a copy to the shared address `panel`. Its bytes, zeros included, count towards `landed`.
__device__ inline void load_panel(uint32_t panel, const CUtensorMap& map, Corner from,
                                  MBarrier& landed) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(panel),
      "l"(&map), "r"(from.column), "r"(from.row), "r"(from.matrix), "r"(landed.address())
      : "memory");
}

/// As load_panel, but one read of L2 fills the same place in each of the cluster's `blocks`.
__device__ inline void multicast_panel(uint32_t panel, const CUtensorMap& map, Corner from,
                                       MBarrier& landed, int blocks) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
      ".multicast::cluster [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(panel),
      "l"(&map), "r"(from.column), "r"(from.row), "r"(from.matrix), "r"(landed.address()),
      "h"(static_cast<uint16_t>((1 << blocks) - 1))
      : "memory");
}

/// A warp's way to write results: it rounds 16 x 64 of them into one of two panels, and the copy
/// engine takes them from there while the warp goes on. The whole warp makes every call.
class Outbox {
 public:
  /// `memory` has kOutboxBytes for each warpgroup.
  __device__ Outbox(uint32_t memory, int warp) : first_(memory + warp * 2 * kPanelBytes) {}

  /// Rounds the columns from 64 * panel on.
  template <class T, int Columns>
  __device__ void fill(const Fragment<Columns>& sums, int panel) {
    turn_ ^= 1;
    wait_for_copies<1>();  // the copy before last may still be reading this panel
    constexpr int kSteps = kPanelColumns / kMmaDepth;
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const Operand halves = to_operand<T>(sums, panel * kSteps + step);
      asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(
                       address(lane_index() % 16, step * kMmaDepth + lane_index() / 16 * 8)),
                   "r"(halves.pairs[0]), "r"(halves.pairs[1]), "r"(halves.pairs[2]),
                   "r"(halves.pairs[3])
                   : "memory");
    }
    // Without this fence, the copy engine might not see the stores above.
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncwarp();
  }

  /// Starts to copy what was last filled. `map` describes panels of 16 rows.
  __device__ void send(const CUtensorMap& map, Corner to) const {
    if (!is_elected_lane()) return;
    asm volatile(
        "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];"
        "cp.async.bulk.commit_group;" ::"l"(&map),
        "r"(to.column), "r"(to.row), "r"(to.matrix), "r"(address(0, 0))
        : "memory");
  }

  /// One element of what was last filled, for an output that the copy engine cannot address.
  __device__ uint16_t bits(int row, int column) const {
    uint16_t value;
    asm volatile("ld.shared.u16 %0, [%1];" : "=h"(value) : "r"(address(row, column)));
    return value;
  }

  /// Waits until at most `Pending` copies still read shared memory. None may when the block ends.
  template <int Pending = 0>
  __device__ void wait_for_copies() const {
    asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
    __syncwarp();
  }

 private:
  static constexpr int kPanelBytes = kFragmentRows * kPanelRowBytes;

  __device__ uint32_t address(int row, int column) const {
    return first_ + turn_ * kPanelBytes + panel_offset(row, column);
  }

  uint32_t first_;
  int turn_ = 0;
};

}  // namespace kjudge::kernels
