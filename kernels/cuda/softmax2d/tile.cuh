// A tile of softmax2d in shared memory: how it comes and goes, and how a thread walks its columns.
#pragma once

#include <cuda_pipeline.h>

#include "cuda/common/divider.hpp"
#include "cuda/softmax2d/column.cuh"
#include "cuda/softmax2d/plan.hpp"
#include "cuda/softmax2d/summary.cuh"

namespace kjudge::kernels::softmax {

/// The plan, with what a kernel would otherwise have to divide for.
struct Layout {
  SoftmaxShape shape;
  TilePlan plan;
  Divider<uint32_t> parts;
  Divider<uint32_t> across;
  Divider<uint32_t> vectors;  ///< the most that a row of a tile touches, in whole sectors
  Divider<uint32_t> lanes;
  Divider<uint32_t> slices;
  /// Images a multiple of the banks apart start at different rows: (image >> shift) & mask.
  int stagger_shift;
  int stagger_mask;
};

inline Layout lay_out(const SoftmaxShape& shape, const TilePlan& plan, int element_bytes) {
  constexpr int kAllBanksBytes = 128;
  const int64_t touched = round_up(plan.columns + 2 * plan.halo, kSectorBytes / element_bytes);
  const auto twos = [](int value) { return std::countr_zero(static_cast<unsigned>(value)); };
  const int bank_bits = twos(kAllBanksBytes / (plan.width * element_bytes));
  return {shape,
          plan,
          Divider<uint32_t>(plan.parts),
          Divider<uint32_t>(plan.across),
          Divider<uint32_t>(touched * element_bytes / kVectorBytes),
          Divider<uint32_t>(plan.lanes()),
          Divider<uint32_t>(plan.slices),
          std::max(bank_bits - twos(plan.rows * plan.lanes()), 0),
          static_cast<int>(std::bit_floor(static_cast<unsigned>(plan.rows / plan.slices))) - 1};
}

/// In x a tile is one run of elements if it spans the plane, or else a run per row.
template <class T>
struct Tile {
  static constexpr int kWidth = kPerVector<T>;

  const Layout& layout;
  int images;
  int rows;
  int columns;  ///< with the halo
  bool leftmost;
  bool rightmost;
  int64_t first;  ///< in x
  T* data;        ///< x[first], in shared memory

  __device__ Tile(const Layout& whole, uint32_t stack, uint32_t part, void* shared)
      : layout(whole) {
    const SoftmaxShape& shape = layout.shape;
    const TilePlan& plan = layout.plan;
    const uint32_t band = layout.across.quotient(stack);
    const uint32_t along = stack - band * layout.across.divisor();
    const int64_t image = int64_t{band} * plan.images;
    const int64_t row = int64_t{part} * plan.rows;
    const int64_t column = int64_t{along} * plan.columns;
    images = static_cast<int>(min(shape.images - image, int64_t{plan.images}));
    rows = static_cast<int>(min(shape.channels - row, int64_t{plan.rows}));
    columns = static_cast<int>(min(shape.plane - column, int64_t{plan.columns + plan.halo}));
    leftmost = along == 0;
    rightmost = along == layout.across.divisor() - 1;
    first = (image * shape.channels + row) * shape.plane + column;
    data = static_cast<T*>(shared) + static_cast<uint32_t>(first) % kWidth;
  }

  __device__ void read(const T* x) const {
    read(x, [] {});
  }

  /// Calls meanwhile() while the copies are under way.
  template <class Meanwhile>
  __device__ void read(const T* x, Meanwhile meanwhile) const {
    const int64_t size = layout.shape.images * layout.shape.channels * layout.shape.plane;
    for_each_vector([&](int64_t index, T* place, int at, int length, int /*to_sector*/) {
      if (at <= -kWidth || at >= length) return;
      if (index + kWidth <= size) return __pipeline_memcpy_async(place, x + index, kVectorBytes);
#pragma unroll 1
      for (int i = 0; i < size - index; ++i) place[i] = x[index + i];
    });
    __pipeline_commit();
    meanwhile();
    __pipeline_wait_prior(0);
    __syncthreads();
  }

  /// Neighbouring tiles divide each row at a sector's edge, since memory is slow to take part of
  /// one.
  __device__ void write(T* y) const {
    __syncthreads();
    for_each_vector([&](int64_t index, const T* place, int at, int length, int to_sector) {
      const int begin = leftmost ? 0 : to_sector;
      const int end = rightmost ? length : layout.plan.columns + to_sector;
      if (at >= begin && at + kWidth <= end) return store(y + index, load<Vector<T>>(place));
      if (at + kWidth <= begin || at >= end) return;
#pragma unroll
      for (int i = 0; i < kWidth; ++i) {
        if (at + i >= begin && at + i < end) y[index + i] = place[i];
      }
    });
  }

 private:
  /// Calls move(index in x, place in shared memory, position in the run, the run's length, the
  /// position of its first whole sector) for this thread's vectors, some of which lie outside.
  template <class Move>
  __device__ void for_each_vector(Move move) const {
    constexpr int kMask = kSectorBytes / sizeof(T) - 1;
    if (layout.across.divisor() == 1) {
      constexpr int kLine = kLineBytes / sizeof(T);
      const int length = images * rows * columns;
#pragma unroll 2
      for (int at = threadIdx.x * kWidth - static_cast<uint32_t>(first) % kLine; at < length;
           at += TilePlan::kThreads * kWidth) {
        move(first + at, data + at, at, length, 0);
      }
      return;
    }
    const uint32_t slots = rows * layout.vectors.divisor();
#pragma unroll 2
    for (uint32_t slot = threadIdx.x; slot < slots; slot += TilePlan::kThreads) {
      const uint32_t row = layout.vectors.quotient(slot);
      const int64_t start = first + row * layout.shape.plane;
      const int past_sector = static_cast<int>(start) & kMask;
      const int at = (slot - row * layout.vectors.divisor()) * kWidth - past_sector;
      move(start + at, data + (static_cast<int>(row) * layout.plan.pitch + at), at, columns,
           -past_sector & kMask);
    }
  }
};

/// One thread's share of Width neighbouring columns: every few rows, around from a starting one.
template <class T, int Width, bool Staggered>
struct Strip {
  using Stored = Pack<T, Width>;

  T* top;
  int count;
  uint32_t step;   ///< in bytes
  uint32_t start;  ///< in bytes

  /// Calls visit(values of Rows rows, their places, Rows), and goes on singly at the end.
  template <int Rows, class Visit>
  __device__ void for_each(Visit visit) const {
    const uint32_t span = count * step;
    uint32_t offset = start;
    const auto take = [&](auto rows) {
      Pack<float, Width> values[decltype(rows)::value];
      void* places[decltype(rows)::value];
#pragma unroll
      for (int k = 0; k < decltype(rows)::value; ++k) {
        places[k] = reinterpret_cast<char*>(top) + offset;
        values[k] = widen(load<Stored>(places[k]));
        offset += step;
        if (Staggered) offset = min(offset, offset - span);
      }
      visit(values, places, rows);
    };
    int left = count;
#pragma unroll 1
    for (; left >= Rows; left -= Rows) take(std::integral_constant<int, Rows>());
#pragma unroll 1
    for (; left > 0; --left) take(std::integral_constant<int, 1>());
  }

  /// The rows that a thread takes from the tile at once. Tuned on an H100.
  static constexpr int kRows = Width == 1 ? 8 : 4;

  __device__ Summary<Width> summarise() const {
    auto summary = Summary<Width>::empty();
    for_each<kRows>(
        [&](const auto& values, const auto& /*places*/, auto /*rows*/) { summary.add(values); });
    return summary;
  }

  /// For a strip that is a whole column: does it all in registers, if `rows` are few enough.
  __device__ bool solve_if_short(int rows) const {
    if (rows <= 4) return solve_in_place<4>(), true;
    if (rows <= 8) return solve_in_place<8>(), true;
    if (rows <= 16) return solve_in_place<16>(), true;
    return false;
  }

  template <int Rows>
  __device__ void solve_in_place() const {
    Pack<float, Width> values[Rows];
    const auto each_row = [&](auto use) {
      uint32_t offset = start;
#pragma unroll
      for (int k = 0; k < Rows; ++k) {
        use(k, reinterpret_cast<char*>(top) + offset);
        offset += step;
        if (Staggered) offset = min(offset, offset - count * step);
      }
    };
    each_row([&](int k, void* place) {
      values[k] = k < count ? widen(load<Stored>(place)) : no_values<Width>();
    });
    softmax_in_place(values, /*sliced=*/false);
    each_row([&](int k, void* place) {
      const Stored result = narrow<T>(values[k]);
      if (k < count) store(place, result);
    });
  }

  template <class Put>
  __device__ void normalise(Summary<Width> summary, Put put) const {
#pragma unroll
    for (float& sum : summary.sum.at) sum = fast_inverse(sum);
    for_each<kRows>([&](auto& values, const auto& places, auto rows) {
#pragma unroll
      for (int k = 0; k < decltype(rows)::value; ++k) {
#pragma unroll
        for (int i = 0; i < Width; ++i)
          values[k].at[i] = fast_exp(values[k].at[i] - summary.largest.at[i]) * summary.sum.at[i];
        put(places[k], narrow<T>(values[k]));
      }
    });
  }
};

}  // namespace kjudge::kernels::softmax
