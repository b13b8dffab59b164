// layer_norm on rows that one block holds whole.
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

/// A thread has up to Columns elements of each of its rows. Lanes threads share a row, or if that
/// is a warp, perhaps several warps, each of which has a run of the row.
template <class T, int Columns, int Lanes>
__global__ void __launch_bounds__(NormPlan::kMostThreads, 2)
    normalise_staged(Rows<T> rows, StagedRows block, int run) {
  extern __shared__ __align__(kLineBytes) char room[];
  __shared__ Arrival arrival;
  const auto length = static_cast<int>(rows.length);
  const int lanes = Lanes < kWarp ? Lanes : block.lanes;
  const int64_t first_row = int64_t{blockIdx.x} * block.rows;
  const auto count = static_cast<int>(min(rows.count - first_row, int64_t{block.rows}));
  arrival.prepare();
  T* tile =
      stage_in(arrival, room, rows.x, rows.count * length, first_row * length, count * length);
  const Group group(lanes);
  const int first_column = Lanes < kWarp ? 0 : group.lane / kWarp * run;
  const HeldColumns<Columns, Lanes> held(rows, first_column, min(run, length - first_column),
                                         threadIdx.x % Lanes);
  arrival.wait();

  // Past `count` the room holds leftovers, which are normalised too but never written out.
  for (int done = 0; done < count; done += group.count) {
    T* row = tile + (done + group.index) * length + first_column;
    float values[Columns];
#pragma unroll
    for (int k = 0; k < Columns; ++k) values[k] = held.read(row, k);
    const Scaler scaler(rows, measure(lanes, rows.inverse_length, [&](auto visit) {
#pragma unroll
                          for (int k = 0; k < Columns; ++k) {
                            if (held.has(k)) visit(values[k]);
                          }
                        }));
#pragma unroll
    for (int k = 0; k < Columns; ++k) held.write(row, k, scaler, values[k]);
  }
  stage_out(rows.y + first_row * length, tile, count * length);
  finish_stage_out();
}

}  // namespace kjudge::kernels::norm
