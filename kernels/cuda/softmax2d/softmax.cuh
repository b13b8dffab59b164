// y = exp(x - max) / sum(exp(x - max)) down each column of C channels.
//
// x and y are [N, C, H, W], so a column's channels lie a plane apart. Short columns stay in
// registers between the read and the write. Otherwise a block copies a tile into shared memory as
// aligned vectors, whatever the plane's size, and works on it there. By the columns' length:
//   images:    the tile holds several whole images.
//   columns:   it holds whole columns, or the blocks of a cluster do, and pool their summaries.
//   teams:     on Hopper, up to all of the chip's blocks hold them (teams.cuh).
//   in passes: otherwise one launch summarises each tile, one merges, and a third reads x again.
#pragma once

#include "cuda/common/launch.cuh"
#include "cuda/softmax2d/registers.cuh"
#include "cuda/softmax2d/teams.cuh"
#include "cuda/softmax2d/tile.cuh"

namespace kjudge::kernels::softmax {

constexpr int kThreads = TilePlan::kThreads;
/// Blocks that share a multiprocessor, and so cover each other's waits. Six was tuned on an H100.
/// Turing's four is all that its 1,024 threads allow: reasoned, not measured.
#if __CUDA_ARCH__ == 750
constexpr int kResident = 4;
#else
constexpr int kResident = 6;
#endif

/// A thread's place in a tile.
template <class T, int Width, bool Images>
struct Seat {
  int lane;
  Team team;
  Strip<T, Width, Images> strip;

  __device__ Seat(const Tile<T>& tile, int slot) {
    const Layout& layout = tile.layout;
    const TilePlan& plan = layout.plan;
    const int lanes = layout.lanes.divisor();
    const int line = layout.lanes.quotient(slot);
    const int image = Images ? layout.slices.quotient(line) : 0;
    const int slice = line - image * plan.slices;
    lane = slot - line * lanes;
    team = {slice, plan.slices, lanes,
            Images ? image < tile.images : slice < plan.slices && lane * Width < tile.columns};
    const uint32_t step = plan.slices * plan.pitch * sizeof(T);
    const int count = layout.slices.quotient(tile.rows - slice + plan.slices - 1);
    strip = {tile.data + (image * plan.rows + slice) * plan.pitch + lane * Width,
             team.active ? count : 0, step,
             Images ? (image >> layout.stagger_shift & layout.stagger_mask) * step : 0};
  }

  /// Into the tile if the plan stages its results, and otherwise straight into y.
  __device__ void normalise(const Tile<T>& tile, const Summary<Width>& summary, T* y) const {
    if (Images || Width == 1 || tile.layout.plan.staged)
      return strip.normalise(summary, [](void* place, Pack<T, Width> pack) { store(place, pack); });
    const int64_t plane = tile.layout.shape.plane;
    T* to = y + tile.first + team.slice * plane + lane * Width;
    strip.normalise(summary, [&](void* /*place*/, Pack<T, Width> pack) {
      store(to, pack);
      to += team.slices * plane;
    });
  }
};

template <int Width>
__device__ Summary<Width>* table_after_tile(const TilePlan& plan, uint4* shared) {
  return reinterpret_cast<Summary<Width>*>(shared + plan.tile_bytes / kVectorBytes);
}

/// `Images` is whether a tile has several.
template <class T, int Width, bool Images>
__global__ void __launch_bounds__(kThreads, kResident)
    softmax_tiles(const T* __restrict__ x, T* __restrict__ y,
                  const __grid_constant__ Layout layout) {
  extern __shared__ uint4 shared[];
  const TilePlan& plan = layout.plan;
  const uint32_t stack = Images ? blockIdx.x : layout.parts.quotient(blockIdx.x);
  const Tile<T> tile(layout, stack, Images ? 0 : blockIdx.x - stack * plan.parts, shared);
  auto* table = table_after_tile<Width>(plan, shared);
  tile.read(x);
  // Where threads must merge their summaries, the plan makes this a single round.
#pragma unroll 1
  for (int done = 0; done < plan.images * plan.slices * plan.lanes(); done += kThreads) {
    const Seat<T, Width, Images> seat(tile, done + threadIdx.x);
    if constexpr (Width == 1) {
      if (plan.slices == 1 && plan.parts == 1 && seat.strip.solve_if_short(plan.rows)) continue;
    }
    auto summary = seat.team.merge(seat.strip.summarise(), table);
    if (!Images && plan.parts > 1)
      summary = merge_in_cluster(summary, plan.parts, seat.team, table);
    seat.normalise(tile, summary, y);
  }
  if (plan.staged) tile.write(y);
}

/// The workspace of the passes: for each stack, a row of columns for each part.
struct Summaries {
  Summary<1>* data;
  int parts;
  int pitch;

  __device__ Summary<1>* row(uint32_t stack, uint32_t part) const {
    return data + (int64_t{stack} * parts + part) * pitch;
  }
};

template <class T, int Width>
__global__ void __launch_bounds__(kThreads, kResident)
    summarise_tiles(const T* __restrict__ x, const __grid_constant__ Layout layout,
                    Summaries summaries) {
  extern __shared__ uint4 shared[];
  let_next_kernel_start();
  const uint32_t stack = layout.parts.quotient(blockIdx.x);
  const uint32_t part = blockIdx.x - stack * layout.plan.parts;
  const Tile<T> tile(layout, stack, part, shared);
  tile.read(x);
  const Seat<T, Width, false> seat(tile, threadIdx.x);
  const auto summary =
      seat.team.merge(seat.strip.summarise(), table_after_tile<Width>(layout.plan, shared));
  if (seat.team.slice != 0) return;
  Pack<Summary<1>, Width> each;
#pragma unroll
  for (int i = 0; i < Width; ++i) each.at[i] = {{{summary.largest.at[i]}}, {{summary.sum.at[i]}}};
  *reinterpret_cast<decltype(each)*>(summaries.row(stack, part) + seat.lane * Width) = each;
}

constexpr int kMostMergeThreads = 1024;  // CUDA's limit

/// A block takes a sector's worth of columns. Their summaries replace those of the first part.
static __global__ void __launch_bounds__(kMostMergeThreads)
    merge_parts(Summaries summaries, int columns) {
  constexpr int kLanes = TilePlan::kSummariesPerSector;
  constexpr int kLoads = 8;  // in flight per thread; tuned on an H100
  extern __shared__ uint4 shared[];
  let_next_kernel_start();
  const int sectors = summaries.pitch / kLanes;
  const uint32_t stack = blockIdx.x / sectors;
  const int column = blockIdx.x % sectors * kLanes + threadIdx.x % kLanes;
  const Team team{static_cast<int>(threadIdx.x / kLanes), static_cast<int>(blockDim.x / kLanes),
                  kLanes, column < columns};
  wait_for_earlier_kernel();
  auto total = Summary<1>::empty();
  for (int part = team.slice; team.active && part < summaries.parts; part += kLoads * team.slices) {
    Summary<1> loaded[kLoads];
#pragma unroll
    for (int k = 0; k < kLoads; ++k) {
      const int from = part + k * team.slices;
      loaded[k] = from < summaries.parts ? summaries.row(stack, from)[column] : Summary<1>::empty();
    }
#pragma unroll
    for (const Summary<1>& one : loaded) total.merge(one);
  }
  total = team.merge(total, reinterpret_cast<Summary<1>*>(shared));
  if (team.active && team.slice == 0) summaries.row(stack, 0)[column] = total;
}

/// Runs backwards, since the end of x is what L2 still holds.
template <class T, int Width>
__global__ void __launch_bounds__(kThreads, kResident)
    normalise_tiles(const T* __restrict__ x, T* __restrict__ y,
                    const __grid_constant__ Layout layout, Summaries summaries) {
  extern __shared__ uint4 shared[];
  const uint32_t block = gridDim.x - 1 - blockIdx.x;
  const uint32_t stack = layout.parts.quotient(block);
  const Tile<T> tile(layout, stack, block - stack * layout.plan.parts, shared);
  const Seat<T, Width, false> seat(tile, threadIdx.x);
  Summary<Width> summary;
  tile.read(x, [&] {
    wait_for_earlier_kernel();
#pragma unroll
    for (int i = 0; i < Width; ++i) {
      const Summary<1> one = summaries.row(stack, 0)[seat.lane * Width + i];
      summary.largest.at[i] = one.largest.at[0], summary.sum.at[i] = one.sum.at[0];
    }
  });
  seat.normalise(tile, summary, y);
  if (layout.plan.staged) tile.write(y);
}

template <class T, int Width>
void launch_tiles(const kj_call* call, const SoftmaxShape& shape, const TilePlan& plan,
                  const Chip& chip) {
  const cudaStream_t stream = kj::stream(call);
  const Layout layout = lay_out(shape, plan, sizeof(T));
  const T* x = kj::input<T>(call);
  T* y = kj::output<T>(call);
  Launch tiles{.blocks = static_cast<unsigned>(plan.stacks * plan.parts),
               .threads = kThreads,
               .shared_bytes = plan.shared_bytes()};
  if (!plan.in_passes) {
    tiles.cluster = plan.parts;
    const bool images = plan.images > 1;
    return tiles(stream, images ? softmax_tiles<T, Width, true> : softmax_tiles<T, Width, false>, x,
                 y, layout);
  }
  constexpr int kLanes = TilePlan::kSummariesPerSector;
  const Summaries summaries{static_cast<Summary<1>*>(call->workspace), plan.parts,
                            plan.summary_pitch()};
  tiles(stream, summarise_tiles<T, Width>, x, layout, summaries);
  const int threads = power_of_two_for(plan.parts / 2, kWarp, kMostMergeThreads);
  Launch{.blocks = static_cast<unsigned>(plan.stacks * summaries.pitch / kLanes),
         .threads = threads,
         .shared_bytes = threads * static_cast<int>(sizeof(Summary<1>)),
         .early = chip.hopper}(stream, merge_parts, summaries, plan.columns + plan.halo);
  tiles.early = chip.hopper;
  tiles(stream, normalise_tiles<T, Width>, x, y, layout, summaries);
}

inline SoftmaxShape shape_of(const kj_call* call) {
  const int64_t* sizes = call->inputs[0].shape;
  return {sizes[0], sizes[1], sizes[2] * sizes[3]};
}

inline Chip present_chip() { return chip_for(merge_parts); }

/// The chip is present_chip(), unless a test has made it smaller.
inline size_t workspace_bytes(const kj_call* call, const Chip& chip) {
  if (kj_elements(call->inputs) == 0) return 0;
  const int element_bytes = kj::with_dtype(call, [](auto type) -> int { return sizeof(type); });
  if (plan_in_registers(shape_of(call), element_bytes)) return 0;
  if (const auto plan = plan_teams(shape_of(call), element_bytes, chip))
    return plan->mailboxes() * sizeof(Posted);
  const TilePlan plan = plan_tiles(shape_of(call), element_bytes, chip);
  return plan.in_passes ? plan.stacks * plan.parts * plan.summary_pitch() * sizeof(Summary<1>) : 0;
}

inline kj_status solve(const kj_call* call, const Chip& chip) {
  if (kj_elements(call->inputs) == 0) return KJ_OK;
  const SoftmaxShape shape = shape_of(call);
  kj::with_dtype(call, [&](auto type) {
    using T = decltype(type);
    if (const auto plan = plan_in_registers(shape, sizeof(T)))
      return launch_in_registers<T>(call, shape, *plan);
    if (const auto plan = plan_teams(shape, sizeof(T), chip))
      return launch_teams<T>(call, shape, *plan);
    const TilePlan plan = plan_tiles(shape, sizeof(T), chip);
    if (plan.width == 1) return launch_tiles<T, 1>(call, shape, plan, chip);
    launch_tiles<T, 4>(call, shape, plan, chip);
  });
  return kj::cuda_status(call);
}

}  // namespace kjudge::kernels::softmax
