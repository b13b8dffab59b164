// How a consumer warp's sums reach memory.
//
// Storing a tile takes as long as several steps, and the tensor cores would be idle meanwhile. So a
// warp only rounds its sums, which then take half as many registers, and starts the next tile. It
// sends one panel of them during each of that tile's first steps.
#pragma once

#include "cuda/common/wgmma.cuh"
#include "cuda/matmul/stages.cuh"

namespace kjudge::kernels::matmul {

__device__ inline void pin(HalfPanel& halves) {
#pragma unroll
  for (Operand& operand : halves.at) pin(operand);
}

/// The whole warpgroup makes every call.
template <class T, int Columns, bool IsStaggered>
class Results {
 public:
  __device__ Results(const Arguments& arguments, uint32_t outboxes, int warp)
      : arguments_(arguments), outboxes_(outboxes), outbox_(outboxes, warp), warp_(warp) {}

  __device__ void take(const Fragment<Columns>& sums, const Job& job) {
    if (arguments_.partials) return store_partial(sums, job);
    send_rest();
#pragma unroll
    for (int panel = 0; panel < kPanels; ++panel) {
      if (transposed()) {
        panels_[panel] = round_for_transpose<T>(sums, panel);
      } else {
        panels_[panel] = round_panel<T>(sums, panel);
      }
      pin(panels_[panel]);
    }
    tile_ = {job.row, job.column};
    sent_ = 0;
  }

  /// Sends the next panel, if any is left.
  __device__ void send_panel() {
    if (sent_ == kPanels) return;
#pragma unroll
    for (int panel = 0; panel < kPanels; ++panel) {  // registers can only be indexed by constants
      if (panel != sent_) continue;
      if (transposed()) {
        transpose_into(outboxes_ + warp_ / 4 * kWgmmaRows * kPanelRowBytes, panels_[panel], warp_);
      } else {
        outbox_.fill(panels_[panel]);
      }
    }
    const Shape& shape = arguments_.shape;
    const int column = tile_.column + sent_ * kPanelColumns;
    if (transposed()) {
      store_rows<false>({column + warp_ % 4 * kFragmentRows, tile_.row + warp_ / 4 * kWgmmaRows},
                        shape.n, shape.m);
    } else if (IsStaggered || arguments_.unaligned_y) {
      store_rows<IsStaggered>({tile_.row + row_of(0), column}, shape.m, shape.n);
    } else {
      outbox_.send(arguments_.y, {tile_.row + row_of(0), column});
    }
    ++sent_;
  }

  __device__ void finish() {
    send_rest();
    outbox_.wait_for_copies();
  }

 private:
  static constexpr int kPanels = Columns / kPanelColumns;

  __device__ bool transposed() const { return IsStaggered && arguments_.plan.transposed(); }

  /// In the tile, of a row of this warp's fragment.
  __device__ int row_of(int row) const {
    return IsStaggered ? staggered_row(warp_, row) : warp_ * kFragmentRows + row;
  }

  __device__ void send_rest() {
#pragma unroll 1
    while (sent_ < kPanels) send_panel();
  }

  /// Does the copy engine's work for a y of `rows` x `columns`, whose rows may start at any even
  /// address. The outbox's rows are neighbours in y, or else `Apart` as staggered rows are.
  template <bool Apart>
  __device__ void store_rows(Corner to, int rows, int columns) const {
    struct Two {
      uint16_t left, right;
    };
    const auto down = [](int row) { return Apart ? staggered_row(0, row) : row; };
    const int rows_left = rows - to.row, columns_left = columns - to.column;
    uint16_t* first = arguments_.unaligned_y + int64_t{to.row} * columns + to.column + lane_index();
    const auto read = [&](int row) -> Two {
      return {outbox_.bits(row, lane_index()), outbox_.bits(row, lane_index() + kWarp)};
    };
    const auto write = [&](int row, const Two& bits) {
      uint16_t* line = first + int64_t{down(row)} * columns;
      if (lane_index() < columns_left) line[0] = bits.left;
      if (lane_index() + kWarp < columns_left) line[kWarp] = bits.right;
    };
    if (down(kFragmentRows - 1) >= rows_left) {
#pragma unroll 1
      for (int row = 0; row < kFragmentRows; ++row) {
        if (down(row) < rows_left) write(row, read(row));
      }
      return;
    }
    constexpr int kBatch = 4;  // rows whose reads are in flight together
#pragma unroll
    for (int top = 0; top < kFragmentRows; top += kBatch) {
      Two bits[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) bits[i] = read(top + i);
#pragma unroll
      for (int i = 0; i < kBatch; ++i) write(top + i, bits[i]);
    }
  }

  /// Stores one split's sums at once, as they are.
  __device__ void store_partial(const Fragment<Columns>& sums, const Job& job) const {
    const int64_t pitch = arguments_.plan.partial_pitch(), rows = arguments_.shape.m;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int row = job.row + row_of(sums.row(2 * half));
      if (row >= rows) continue;
      float* line = arguments_.partials + (job.split * rows + row) * pitch + job.column;
#pragma unroll
      for (int i = 2 * half; i < sums.kSize; i += 4)
        store(line + sums.column(i), Pack<float, 2>{{sums.at[i], sums.at[i + 1]}});
    }
  }

  const Arguments& arguments_;
  const uint32_t outboxes_;
  Outbox<IsStaggered ? 1 : 2> outbox_;
  const int warp_;
  HalfPanel panels_[kPanels];
  Corner tile_{};
  int sent_ = kPanels;
};

}  // namespace kjudge::kernels::matmul
