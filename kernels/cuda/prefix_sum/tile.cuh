// The scan of one tile in shared memory, with a sum that restarts at each row.
//
// Each thread sums a strip of neighbouring elements. The strips' sums are scanned, and then each
// thread scans its strip from what lies before it.
#pragma once

#include "cuda/common/divider.hpp"
#include "cuda/common/pack.cuh"
#include "cuda/common/warp.cuh"
#include "cuda/prefix_sum/plan.hpp"

namespace kjudge::kernels::scan {

/// The inclusive scan over a warp, in which a lane takes in at most `reach` lanes before it.
__device__ inline float scan_lanes(float sum, int reach) {
  reach = min(reach, static_cast<int>(threadIdx.x % kWarp));
#pragma unroll
  for (int step = 1; step < kWarp; step *= 2) {
    const float earlier = __shfl_up_sync(kAllLanes, sum, step);
    if (step <= reach) sum += earlier;
  }
  return sum;
}

/// One thread's neighbouring elements, in shared memory.
template <class T>
struct Strip {
  static constexpr int kWidth = kPerVector<T>;
  static constexpr int kLength = ScanPlan::kVectors * kWidth;

  T* data;

  /// The sum of the elements from `first` on.
  __device__ float sum_from(int first) const {
    float sum = 0;
#pragma unroll
    for (int at = 0; at < kLength; at += kWidth) {
      const auto values = widen(load<Vector<T>>(data + at));
#pragma unroll
      for (int i = 0; i < kWidth; ++i) {
        if (at + i >= first) sum += values.at[i];
      }
    }
    return sum;
  }

  /// Scans in place. A row begins at element `restart`, and at every `length` after it.
  __device__ void scan(float sum, int restart, int length) const {
#pragma unroll
    for (int at = 0; at < kLength; at += kWidth) {
      auto values = widen(load<Vector<T>>(data + at));
#pragma unroll
      for (int i = 0; i < kWidth; ++i) {
        if (at + i == restart) sum = 0, restart += length;
        values.at[i] = sum += values.at[i];
      }
      store(data + at, narrow<T>(values));
    }
  }
};

/// Where rows begin within a tile. Positions count from the start of its room.
struct RowStarts {
  int first;  ///< beyond the tile, if it has none
  Divider<uint32_t> length;

  /// The last at or before `position`, or else a negative number.
  __device__ int last_up_to(int position) const {
    if (position < first) return INT32_MIN / 2;
    return first + length.quotient(position - first) * length.divisor();
  }
  __device__ int next_from(int position) const {
    return position <= first ? first : last_up_to(position - 1) + length.divisor();
  }
};

template <class T>
struct Rows {
  const T* x;
  T* y;
  int64_t elements;
  Divider<uint64_t> length;
  Divider<uint32_t> short_length;  ///< the same, or any length beyond a tile's if rows are longer

  __device__ int64_t start_of_row_at(int64_t element) const {
    return length.quotient(element) * length.divisor();
  }

  /// For the tile that begins at element `first`, `skew` elements into a room of `room` elements.
  __device__ RowStarts starts_in(int64_t first, int skew, int room) const {
    const int64_t row_start = start_of_row_at(first);
    const int64_t to_next = row_start == first ? skew : row_start + length.divisor() - first;
    return {static_cast<int>(min(to_next, int64_t{room})), short_length};
  }
};

/// Scans a room in place, by all the threads of a block. Around the tile the room holds
/// leftovers, which only reach sums that are never written out.
///
/// The first warp calls carry_for(total) with the sum of the row that is open at the room's end. It
/// returns what earlier tiles hold of the tile's first row.
template <class T, class CarryFor>
__device__ void scan_room(T* room, RowStarts starts, CarryFor carry_for) {
  constexpr int kStrip = Strip<T>::kLength;
  constexpr int kSpan = kStrip * kWarp;
  __shared__ float warp_totals[kWarp];
  __shared__ float warp_carries[kWarp];
  const int lane = threadIdx.x % kWarp;
  const int warp = threadIdx.x / kWarp;
  const int warps = blockDim.x / kWarp;
  const int begin = threadIdx.x * kStrip;
  const Strip<T> strip{room + begin};

  // Each sum here is of the row that is open at the end of a strip, a warp or the room.
  const int open_row = starts.last_up_to(begin + kStrip - 1);
  const float to_my_end =
      scan_lanes(strip.sum_from(open_row - begin), threadIdx.x - open_row / kStrip);
  if (lane == kWarp - 1) warp_totals[warp] = to_my_end;
  __syncthreads();
  if (warp == 0) {
    const int open = starts.last_up_to((lane + 1) * kSpan - 1);
    const float to_end = scan_lanes(lane < warps ? warp_totals[lane] : 0, lane - open / kSpan);
    const float carry = carry_for(__shfl_sync(kAllLanes, to_end, warps - 1));
    if (lane == 0) warp_carries[0] = carry;
    if (lane + 1 < warps) warp_carries[lane + 1] = open < 0 ? carry + to_end : to_end;
  }
  __syncthreads();

  float carry = __shfl_up_sync(kAllLanes, to_my_end, 1);
  if (lane == 0) carry = 0;
  if (starts.last_up_to(begin - 1) < warp * kSpan) carry += warp_carries[warp];
  strip.scan(carry, starts.next_from(begin) - begin, starts.length.divisor());
}

}  // namespace kjudge::kernels::scan
