// Elements as whole numbers that order as top_k ranks them.
#pragma once

#include <kjudge_dtypes.h>

#include "cuda/common/warp.cuh"
#include "cuda/top_k/plan.hpp"

namespace kjudge::kernels::select {

/// Orders as the value does. No number's key is 0, so 0 can pad a row.
using Key = uint32_t;

/// A key above the complement of its index. So no two entries of a row are equal, and of equal
/// values the one with the lower index is the larger entry.
using Entry = uint64_t;

__device__ inline Key key_of(Key key) { return key; }

template <class T>
__device__ Key key_of(T value) {
  const int bits = __float_as_int(__fadd_rn(value, 0));  // the sum turns -0 into its equal, +0
  return bits ^ (bits >> 31 | 0x80000000U);
}

__device__ inline Entry entry_of(Key key, uint32_t index) { return Entry{key} << 32 | ~index; }
__device__ inline Key key_in(Entry entry) { return entry >> 32; }
__device__ inline uint32_t index_in(Entry entry) { return ~static_cast<uint32_t>(entry); }

__device__ inline Key warp_max(Key key) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(kAllLanes, key);
#else
  for (int step = 1; step < kWarp; step *= 2) key = max(key, __shfl_xor_sync(kAllLanes, key, step));
  return key;
#endif
}

/// The keys of row[first + 32 * i + lane], or 0 past the row's end. All loads are in flight at
/// once.
template <int Count, class T>
__device__ void read_keys(Key (&keys)[Count], const T* row, uint32_t first, uint32_t length) {
  const uint32_t lane = threadIdx.x % kWarp;
  const T* from = row + first + lane;
  if (length - first >= Count * kWarp) {
#pragma unroll
    for (int i = 0; i < Count; ++i) keys[i] = key_of(from[i * kWarp]);
    return;
  }
  T values[Count] = {};
#pragma unroll
  for (int i = 0; i < Count; ++i) {
    if (i * kWarp + lane < length - first) values[i] = from[i * kWarp];
  }
#pragma unroll
  for (int i = 0; i < Count; ++i)
    keys[i] = i * kWarp + lane < length - first ? key_of(values[i]) : 0;
}

template <class T>
struct Rows {
  const T* x;
  T* values;
  int64_t* indices;
  int64_t count;
  uint32_t length;
  int k;

  __device__ const T* row(int64_t which) const { return x + which * length; }

  /// The value is read again, since its key has lost the sign of a zero.
  __device__ void write(int64_t which, int rank, uint32_t index) const {
    values[which * k + rank] = row(which)[index];
    indices[which * k + rank] = index;
  }
};

}  // namespace kjudge::kernels::select
