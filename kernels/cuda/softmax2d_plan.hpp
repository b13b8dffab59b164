// How softmax2d cuts its columns into tiles.
//
// A block is `lanes` neighbouring packs of columns wide. Its threads also form `slices` down the
// channels, and each thread holds up to `depth` channels in registers.
#pragma once

#include "cuda/plan.hpp"

namespace kjudge::kernels {

struct SoftmaxPlan {
  static constexpr int kMostThreads = 1024;
  /// What fits in the 64 registers that a thread of the largest block may have.
  static constexpr int kMostFloatsPerThread = 32;

  int width;  ///< floats per load
  int lanes;  ///< a power of two, at most a warp unless there is one slice
  int slices;
  int depth;
  int64_t parts;  ///< blocks down the channels. One part reads x once; several read it twice.

  constexpr int threads() const { return lanes * slices; }
  /// Two rounds, in which each warp leaves one pack per lane.
  constexpr size_t shared_bytes() const {
    return slices == 1 ? 0
                       : 2 * static_cast<size_t>(threads() / kWarp * lanes * width) * sizeof(float);
  }
  constexpr int64_t channels_per_part() const { return int64_t{slices} * depth; }
};

constexpr SoftmaxPlan plan_softmax(int64_t channels, int64_t plane) {
  /// Small enough that several blocks share a multiprocessor, and cover each other's barriers.
  constexpr int kUsualThreads = 256;
  /// A narrower tile would read only part of each 32-byte sector.
  constexpr int kLeastTileFloats = 8;

  const int width = pack_width(plane);
  const int depth = SoftmaxPlan::kMostFloatsPerThread / width;
  const int64_t slices_needed = divide_up(channels, depth);
  if (slices_needed == 1) return {width, kUsualThreads, 1, depth, 1};

  // Tiles narrow as columns lengthen: first to one cache line, then, once the block can grow no
  // further, to one sector. Where the plane is narrower still, channels are neighbours in memory.
  const int plane_lanes = power_of_two_for(plane / width, 1, kWarp);
  const int line_lanes = std::min(plane_lanes, kWarp / width);
  const int least_lanes = std::min(plane_lanes, kLeastTileFloats / width);
  int lanes = kWarp;
  while (lanes > line_lanes && lanes * slices_needed > kUsualThreads) lanes /= 2;
  while (lanes > least_lanes && lanes * slices_needed > SoftmaxPlan::kMostThreads) lanes /= 2;

  if (lanes * slices_needed <= SoftmaxPlan::kMostThreads) {
    const int slices_per_warp = kWarp / lanes;
    const auto slices =
        static_cast<int>(divide_up(slices_needed, slices_per_warp) * slices_per_warp);
    return {width, lanes, slices, depth, 1};
  }
  const int slices = kUsualThreads / line_lanes;
  return {width, line_lanes, slices, depth, divide_up(slices_needed, slices)};
}

}  // namespace kjudge::kernels
