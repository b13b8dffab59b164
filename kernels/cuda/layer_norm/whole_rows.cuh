// layer_norm on rows that one block holds whole. Weight and bias come from L1.
#pragma once

#include "cuda/common/launch.cuh"
#include "cuda/common/staging.cuh"
#include "cuda/layer_norm/moments.cuh"
#include "cuda/layer_norm/plan.hpp"

namespace kjudge::kernels::norm {

/// Some blocks must be loading their rows while others reduce theirs.
inline constexpr int kRegisterBlocksPerProcessor = resident_blocks(NormPlan::kMostThreads, 3);

template <class T>
__global__ void __launch_bounds__(NormPlan::kMostThreads, kRegisterBlocksPerProcessor)
    normalise_in_registers(Rows<T> rows, StagedRows block) {
  constexpr int kWidth = kPerVector<T>;
  const Group group(block.lanes);
  const int64_t first_row = int64_t{blockIdx.x} * block.rows;
  const auto count = static_cast<int>(min(rows.count - first_row, int64_t{block.rows}));
  // Threads past the last row repeat it, since they must take part in their warp's shuffles.
  const int start = min(group.index, count - 1) * static_cast<int>(rows.length);
  const auto for_each_vector = [&](auto visit) {
#pragma unroll
    for (int k = 0; k < NormPlan::kVectors; ++k) {
      const int column = (k * block.lanes + group.lane) * kWidth;
      if (column < static_cast<int>(rows.length)) visit(k, column);
    }
  };

  Vector<T> held[NormPlan::kVectors];
  const T* x = rows.x + first_row * rows.length + start;
  for_each_vector([&](int k, int column) { held[k] = load_once<Vector<T>>(x + column); });
  const Scaler scaler(rows, measure(block.lanes, rows.inverse_length, [&](auto visit) {
                        for_each_vector([&](int k, int /*column*/) {
#pragma unroll
                          for (const float value : widen(held[k]).at) visit(value);
                        });
                      }));

  T* y = rows.y + first_row * rows.length + start;
  for_each_vector([&](int k, int column) {
    auto values = widen(held[k]);
    const auto weights = widen(load_once<Vector<T>>(rows.weight + column));
    const auto biases = widen(load_once<Vector<T>>(rows.bias + column));
#pragma unroll
    for (int i = 0; i < kWidth; ++i)
      values.at[i] = scaler(values.at[i], weights.at[i], biases.at[i]);
    // The compiler splits a plain store here into four, which wastes sectors. This one stays whole.
    __stwb(reinterpret_cast<uint4*>(y + column), same_bits<uint4>(narrow<T>(values)));
  });
}

/// Length is the rows' length if they are so short that loops would outweigh them, or else 0.
template <class T, int Length>
__global__ void __launch_bounds__(StagedRows::kMostThreads)
    normalise_staged(Rows<T> rows, StagedRows block) {
  extern __shared__ __align__(kLineBytes) char room[];
  __shared__ Arrival arrival;
  const int length = Length > 0 ? Length : static_cast<int>(rows.length);
  const int lanes = Length > 0 ? 1 : block.lanes;
  const int64_t first_row = int64_t{blockIdx.x} * block.rows;
  const auto count = static_cast<int>(min(rows.count - first_row, int64_t{block.rows}));
  arrival.prepare();
  T* tile =
      stage_in(arrival, room, rows.x, rows.count * length, first_row * length, count * length);
  arrival.wait();

  // Past `count` the room holds leftovers, which are normalised too but never written out.
  const Group group(lanes);
  for (int done = 0; done < count; done += group.count) {
    T* row = tile + (done + group.index) * length;
    const Scaler scaler(rows, measure(lanes, rows.inverse_length, [&](auto visit) {
                          if constexpr (Length == 0) {
                            for_each_staged(row, length, group.lane, lanes, visit);
                          } else {
                            for (int at = 0; at < Length; ++at) visit(row[at]);
                          }
                        }));
    __syncwarp();  // the lanes of a row have read it, and now divide it another way
#pragma unroll 4
    for (int at = group.lane; at < length; at += lanes)
      row[at] = scaler(row[at], __ldg(rows.weight + at), __ldg(rows.bias + at));
  }
  stage_out(rows.y + first_row * length, tile, count * length);
  finish_stage_out();
}

}  // namespace kjudge::kernels::norm
