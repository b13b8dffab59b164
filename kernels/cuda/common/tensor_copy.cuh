// Hopper's tensor copy engine (TMA), which moves a panel between global and shared memory at one
// thread's request. Beyond a matrix's edges it reads zeros and writes nothing, so the kernels that
// use it need no code for partial tiles.
#pragma once

#include <cuda.h>

#include "cuda/common/hopper.cuh"
#include "cuda/common/mbarrier.cuh"
#include "cuda/common/panel.hpp"

namespace kjudge::kernels {

/// Row-major matrices of halves, one after another. Each row starts at a multiple of 16 bytes.
struct Matrices {
  const void* data;
  int64_t rows;
  int64_t columns;
  int64_t count = 1;
  int64_t pitch = columns;
};

/// Where a panel starts in them.
struct Corner {
  int row;
  int column;
  int matrix = 0;
};

/// Describes the matrices to the copy engine, for copies of `rows` x `columns` at a time. Only a
/// panel's width is swizzled. Returns false if the driver refuses. The driver's function is looked
/// up, so modules need no -lcuda.
inline bool describe(CUtensorMap& map, const Matrices& matrices, int rows,
                     int columns = kPanelColumns) {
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
  const cuuint64_t row_bytes = matrices.pitch * kHalfBytes;
  const cuuint64_t stride_bytes[] = {row_bytes, row_bytes * sizes[1]};
  const cuuint32_t box[] = {static_cast<cuuint32_t>(columns), static_cast<cuuint32_t>(rows), 1};
  const bool is_panel = columns == kPanelColumns;
  const auto swizzle = is_panel ? CU_TENSOR_MAP_SWIZZLE_128B : CU_TENSOR_MAP_SWIZZLE_NONE;
  const cuuint32_t every_element[] = {1, 1, 1};
  // Having L2 fetch two lines at a time helps to stream rows of whole lines. With other rows it
  // made a matrix product 9% slower on an H200.
  const auto fetch = is_panel && row_bytes % kLineBytes == 0 ? CU_TENSOR_MAP_L2_PROMOTION_L2_256B
                                                             : CU_TENSOR_MAP_L2_PROMOTION_L2_128B;
  return encode != nullptr &&
         encode(&map, CU_TENSOR_MAP_DATA_TYPE_UINT16, 3, const_cast<void*>(matrices.data), sizes,
                stride_bytes, box, every_element, CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, fetch,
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

}  // namespace kjudge::kernels
