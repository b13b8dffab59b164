// y = the inclusive sum along each row of x.
//
// x and y are [B, D]: each element is read once and written once. One kernel serves every shape.
// It takes the tensor as a flat run of aligned tiles, and scans it with a sum that restarts at each
// row. A block
//   1. stages its tile in shared memory, where each thread sums a strip of neighbouring elements;
//   2. scans the strips' sums;
//   3. trades totals with the tiles before it, if rows cross tiles (carry.cuh);
//   4. scans each strip from its carry, and writes the tile out.
#include "cuda/common/divider.hpp"
#include "cuda/common/staging.cuh"
#include "cuda/prefix_sum/carry.cuh"

namespace kjudge::kernels::scan {
namespace {

constexpr int kWarps = ScanPlan::kThreads / kWarp;

/// The inclusive scan over a warp, in which a lane takes in at most `reach` lanes before it.
__device__ float scan_lanes(float sum, int reach) {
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

/// `short_length` is the rows' length, or any length beyond a tile's if they are longer.
template <class T>
__global__ void __launch_bounds__(ScanPlan::kThreads)
    scan_tiles(const T* x, T* y, int64_t elements, Divider<uint64_t> length,
               Divider<uint32_t> short_length, ScanPlan plan, Total* totals) {
  constexpr int kStrip = Strip<T>::kLength;
  constexpr int kRoom = kStrip * ScanPlan::kThreads;
  extern __shared__ __align__(kLineBytes) char room[];
  __shared__ Arrival arrival;
  __shared__ float warp_totals[kWarps];
  __shared__ float warp_carries[kWarps];

  // Around the tile, the room holds leftovers. They only reach sums that are never written out.
  const int64_t first = int64_t{blockIdx.x} * plan.tile;
  const auto count = static_cast<int>(min(elements - first, int64_t{plan.tile}));
  arrival.prepare();
  T* tile = stage_in(arrival, room, x, elements, first, count);
  const auto skew = static_cast<int>(tile - reinterpret_cast<T*>(room));

  const int64_t row_start = length.quotient(first) * length.divisor();
  const int64_t to_next = row_start == first ? skew : row_start + length.divisor() - first;
  const RowStarts starts{static_cast<int>(min(to_next, int64_t{kRoom})), short_length};
  const int lane = threadIdx.x % kWarp;
  const int warp = threadIdx.x / kWarp;
  const int begin = threadIdx.x * kStrip;
  const Strip<T> strip{tile - skew + begin};
  const int open_row = starts.last_up_to(begin + kStrip - 1);
  arrival.wait();

  // Each sum here is of the row that is open at the end of a strip, a warp or the tile.
  const float to_my_end =
      scan_lanes(strip.sum_from(open_row - begin), threadIdx.x - open_row / kStrip);
  if (lane == kWarp - 1) warp_totals[warp] = to_my_end;
  __syncthreads();
  if (warp == 0) {
    constexpr int kSpan = kStrip * kWarp;
    const int open = starts.last_up_to((lane + 1) * kSpan - 1);
    const float to_end = scan_lanes(lane < kWarps ? warp_totals[lane] : 0, lane - open / kSpan);
    float carry = 0;
    if (plan.totals() > 0) {
      carry = exchange_totals(plan, totals, static_cast<int>(row_start / kRoom),
                              starts.first == kRoom, __shfl_sync(kAllLanes, to_end, kWarps - 1));
    }
    if (lane == 0) warp_carries[0] = carry;
    if (lane + 1 < kWarps) warp_carries[lane + 1] = open < 0 ? carry + to_end : to_end;
  }
  __syncthreads();

  float carry = __shfl_up_sync(kAllLanes, to_my_end, 1);
  if (lane == 0) carry = 0;
  if (starts.last_up_to(begin - 1) < warp * kWarp * kStrip) carry += warp_carries[warp];
  strip.scan(carry, starts.next_from(begin) - begin, short_length.divisor());
  stage_out(y + first, tile, count);
  finish_stage_out();
}

template <class T>
ScanPlan plan_for(const kj_call* call) {
  return plan_scan(call->inputs[0].shape[0], call->inputs[0].shape[1], sizeof(T));
}

template <class T>
void launch(const kj_call* call) {
  const ScanPlan plan = plan_for<T>(call);
  const int64_t length = call->inputs[0].shape[1];
  const cudaStream_t stream = kj::stream(call);
  auto* totals = static_cast<Total*>(call->workspace);
  if (plan.totals() > 0) {
    clear_totals<<<grid_for(plan.totals(), ScanPlan::kThreads), ScanPlan::kThreads, 0, stream>>>(
        totals, plan.totals());
  }
  const auto kernel = scan_tiles<T>;
  Launch{.blocks = static_cast<unsigned>(plan.tiles),
         .threads = ScanPlan::kThreads,
         .shared_bytes = ScanPlan::kTileBytes,
         .early = plan.totals() > 0 && chip_for(kernel).hopper}(
      stream, kernel, kj::input<T>(call), kj::output<T>(call), kj_elements(call->inputs),
      Divider<uint64_t>(length), Divider<uint32_t>(std::min<int64_t>(length, ScanPlan::kTileBytes)),
      plan, totals);
}

}  // namespace
}  // namespace kjudge::kernels::scan

size_t kj_workspace_bytes(const kj_call* call) {
  using namespace kjudge::kernels::scan;
  if (kj_elements(call->inputs) == 0) return 0;
  return kj::with_dtype(
      call, [&](auto type) { return plan_for<decltype(type)>(call).totals() * sizeof(Total); });
}

kj_status kj_solve(const kj_call* call) {
  if (kj_elements(call->inputs) == 0) return KJ_OK;
  kj::with_dtype(call, [&](auto type) { kjudge::kernels::scan::launch<decltype(type)>(call); });
  return kj::cuda_status(call);
}
