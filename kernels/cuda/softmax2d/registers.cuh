// softmax2d for short columns. Lanes run along the plane, where memory is contiguous, and the
// channels stay in registers between the read and the write.
#pragma once

#include "cuda/common/divider.hpp"
#include "cuda/common/launch.cuh"
#include "cuda/softmax2d/column.cuh"
#include "cuda/softmax2d/plan.hpp"

namespace kjudge::kernels::softmax {

/// The columns of all images, as one row of packs.
struct Columns {
  int64_t count;
  int channels;
  Divider<uint64_t> plane;
  Divider<uint32_t>
      narrow_plane;  ///< the same, for dividends that are counted from an image's start
  Divider<uint32_t> slices;
  uint32_t step;  ///< the bytes between one thread's channels
  int64_t jump;   ///< from the end of an image's first plane to the next image
};

template <class Stored>
__device__ Stored* row_below(Stored* top, uint32_t rows, uint32_t step) {
  using Byte = std::conditional_t<std::is_const_v<Stored>, const char, char>;
  return reinterpret_cast<Stored*>(reinterpret_cast<Byte*>(top) + uint64_t{rows} * step);
}

/// For a warp whose packs lie end to end. The lanes before a row's first whole sector store each
/// pack a turn early, so that only the warp's two ends write part of a sector. `left` counts the
/// columns from this lane's first to the end of the tensor.
template <class Stored, int Packs, int Depth>
__device__ void store_realigned(const Stored (&results)[Packs][Depth], Stored* const (&to)[Packs],
                                int left, const Columns& columns) {
#pragma unroll
  for (int row = 0; row < Depth; ++row) {
    if (row == columns.channels) break;
    const auto address = reinterpret_cast<uintptr_t>(row_below(to[0], row, columns.step));
    const bool early = address % kSectorBytes > threadIdx.x % kWarp * sizeof(Stored);
#pragma unroll
    for (int turn = -1; turn < Packs; ++turn) {
      const int usual = max(turn, 0);
      const int next = min(turn + 1, Packs - 1);
      const bool has_pack = early ? turn + 1 < Packs : turn >= 0;
      if (!has_pack || (turn + early) * kWarp >= left) continue;
      store(row_below(early ? to[next] : to[usual], row, columns.step),
            early ? results[next][row] : results[usual][row]);
    }
  }
}

/// Two of the largest blocks per multiprocessor leave a thread 64 registers, twice its values:
/// reasoned, not measured.
template <class T, int Width, int Depth>
__global__ void __launch_bounds__(RegisterPlan::kMostThreads, 2)
    softmax_registers(const Pack<T, Width>* __restrict__ x, Pack<T, Width>* __restrict__ y,
                      const __grid_constant__ Columns columns) {
  using Stored = Pack<T, Width>;
  constexpr int kPacks = RegisterPlan::packs(Width, Depth, sizeof(T));
  constexpr bool kMayBeSliced = Width > 1 && Width * Depth == RegisterPlan::kMostValues;
  constexpr bool kMayRealign = sizeof(Stored) == sizeof(float) && kPacks > 1 && Depth > 1;
  const int slice = kMayBeSliced ? threadIdx.y : 0;
  const int slices = kMayBeSliced ? blockDim.y : 1;
  const int64_t plane = columns.plane.divisor();
  const int64_t first = int64_t{blockIdx.x} * (kPacks * blockDim.x);
  const int64_t image = columns.plane.quotient(first);
  const int64_t start = first + image * columns.jump + slice * plane;
  const auto lead = static_cast<uint32_t>(first - image * plane);
  const auto wanted = static_cast<uint32_t>(min(columns.count - first, int64_t{INT32_MAX}));
  const auto column_of = [&](int pack) -> uint32_t {
    if (kMayRealign) return (threadIdx.x / kWarp * kPacks + pack) * kWarp + threadIdx.x % kWarp;
    return pack * blockDim.x + threadIdx.x;
  };
  const auto index_of = [&](int pack) {
    const uint32_t column = column_of(pack);
    return start + column + columns.narrow_plane.quotient(lead + column) * columns.jump;
  };
  const int rows = kMayBeSliced ? columns.slices.quotient(columns.channels - slice + slices - 1)
                                : columns.channels;
  const auto rows_of = [&](int pack) { return column_of(pack) < wanted ? rows : 0; };

  Stored held[kPacks][Depth];
#pragma unroll
  for (int pack = 0; pack < kPacks; ++pack) {
    const Stored* from = x + index_of(pack);
#pragma unroll
    for (int row = 0; row < Depth; ++row) {
      held[pack][row] = narrow<T>(no_values<Width>());
      if (row < rows_of(pack))
        held[pack][row] = load_once<Stored>(row_below(from, row, columns.step));
    }
  }
  // A warp that crosses many images has no one alignment.
  const bool realigns = kMayRealign && plane >= RegisterPlan::kLongPlane;
  Stored* to[kPacks];
#pragma unroll
  for (int pack = 0; pack < kPacks; ++pack) {
    Pack<float, Width> values[Depth];
#pragma unroll
    for (int row = 0; row < Depth; ++row) values[row] = widen(held[pack][row]);
    softmax_in_place(values, slices > 1);
#pragma unroll
    for (int row = 0; row < Depth; ++row) held[pack][row] = narrow<T>(values[row]);
    to[pack] = y + index_of(pack);
    if (realigns) continue;
#pragma unroll
    for (int row = 0; row < Depth; ++row) {
      if (row == rows_of(pack)) break;
      store(row_below(to[pack], row, columns.step), held[pack][row]);
    }
  }
  if (realigns) store_realigned(held, to, wanted - column_of(0), columns);
}

template <class T, int Width>
void launch_with_width(const kj_call* call, const SoftmaxShape& shape, const RegisterPlan& plan) {
  const int64_t plane = shape.plane / Width;
  const Columns columns{
      shape.images * plane,           static_cast<int>(shape.channels),
      Divider<uint64_t>(plane),       Divider<uint32_t>(plane),
      Divider<uint32_t>(plan.slices), static_cast<uint32_t>(plan.slices * shape.plane * sizeof(T)),
      (shape.channels - 1) * plane};
  const size_t tables = plan.slices == 1 ? 0 : 2 * plan.lanes * plan.slices * Width * sizeof(float);
  with_constant<1, 2, 4, 8, 16>(plan.depth, [&](auto depth) {
    constexpr int kDepth = decltype(depth)::value;
    if constexpr (kDepth <= RegisterPlan::most_depth(Width, sizeof(T))) {
      const int packs = RegisterPlan::packs(Width, kDepth, sizeof(T));
      softmax_registers<T, Width, kDepth>
          <<<grid_for(columns.count, plan.lanes * packs), dim3(plan.lanes, plan.slices), tables,
             kj::stream(call)>>>(kj::input<Pack<T, Width>>(call), kj::output<Pack<T, Width>>(call),
                                 columns);
    }
  });
}

template <class T>
void launch_in_registers(const kj_call* call, const SoftmaxShape& shape, const RegisterPlan& plan) {
  if (plan.width == 1) return launch_with_width<T, 1>(call, shape, plan);
  launch_with_width<T, 4>(call, shape, plan);
}

}  // namespace kjudge::kernels::softmax
