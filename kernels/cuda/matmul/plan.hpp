// How a matrix product is cut into tiles. The plan estimates the time of each way that the kernel
// knows, and takes the least.
#pragma once

#include "cuda/common/panel.hpp"
#include "cuda/common/plan.hpp"

namespace kjudge::kernels::matmul {

struct Shape {
  int64_t m;
  int64_t n;
  int64_t k;

  bool empty() const { return m == 0 || n == 0 || k == 0; }
  /// The length of a row of a or w as the kernels read it: a whole number of 16-byte vectors. Long
  /// rows that must be padded anyway become whole lines of L2, which are quicker to read.
  KJ_PORTABLE int64_t padded_k() const {
    constexpr int64_t kPerVector = kVectorBytes / kHalfBytes, kPerLine = kLineBytes / kHalfBytes;
    return k % kPerVector == 0 ? k : round_up(k, k > 4 * kPerLine ? kPerLine : kPerVector);
  }
  /// A step adds one panel's worth of terms to each sum.
  KJ_PORTABLE int64_t steps() const { return divide_up(k, kPanelColumns); }
};

inline constexpr int kMostStages = 12;
inline constexpr int kBarrierBytes = 2 * kMostStages * 8;

struct Plan {
  int rows = 0;     ///< of a tile of y: 64 for each consumer warpgroup
  int columns = 0;  ///< of a tile of y
  int cluster = 1;  ///< blocks whose tiles lie one above the other, and so share their rows of w
  int splits = 1;   ///< parts into which K is cut, where there are too few tiles to fill the chip
  int stages = 0;
  int blocks = 0;
  int64_t down = 0;    ///< clusters' tiles in a column of y
  int64_t across = 0;  ///< tiles in a row of y
  int64_t steps = 0;   ///< in each split but the last

  KJ_PORTABLE int consumers() const { return rows / kWgmmaRows; }
  KJ_PORTABLE int stage_bytes() const { return (rows + columns) * kPanelRowBytes; }
  KJ_PORTABLE int64_t jobs() const { return down * across * splits; }
  /// The floats in a row of a split's partial sums.
  KJ_PORTABLE int64_t partial_pitch() const { return across * columns; }
  int shared_bytes() const {
    return stages * stage_bytes() + consumers() * kOutboxBytes + kBarrierBytes;
  }
};

/// Fills in what follows from the first four fields. It drops any split that would be empty.
inline Plan complete(Plan plan, const Shape& shape, const Chip& chip) {
  plan.down = divide_up(shape.m, int64_t{plan.rows} * plan.cluster);
  plan.across = divide_up(shape.n, plan.columns);
  plan.steps = divide_up(shape.steps(), plan.splits);
  plan.splits = static_cast<int>(divide_up(shape.steps(), plan.steps));
  plan.stages =
      std::min(kMostStages, (chip.shared_bytes - plan.shared_bytes()) / plan.stage_bytes());
  const int64_t clusters = std::min<int64_t>(plan.jobs(), chip.processors / plan.cluster);
  plan.blocks = static_cast<int>(clusters) * plan.cluster;
  return plan;
}

/// The figures were fitted to the times of all plans on an H200, over shapes of every kind.
inline double estimate_cycles(const Plan& plan, const Shape& shape, const Chip& chip) {
  const auto real = [](int64_t count) { return static_cast<double>(count); };
  // A step waits for the slowest of three: the tensor cores, which add 2,048 terms in a cycle; the
  // copy engine, which fills a panel's row in 2; and L2, which is slower with many blocks at work
  // and with rows that straddle its lines.
  const double multiply = plan.rows * plan.columns * kPanelColumns / 2048.0;
  const double fill = 2.0 * (plan.rows + plan.columns);
  const double rows_read = real(std::min<int64_t>(plan.rows, shape.m)) +
                           real(std::min<int64_t>(plan.columns, shape.n)) / plan.cluster;
  const double straddling = shape.padded_k() % kPanelColumns == 0 ? 1 : 1.8;
  const double read = rows_read * straddling * (0.6 + 1.5 * plan.blocks / chip.processors);
  const double store = 500 + 1.4 * multiply;
  const double job = real(plan.steps) * std::max({multiply, fill, read}) + store;
  const double tiles = real(divide_up(plan.jobs() * plan.cluster, plan.blocks)) * job;

  // Memory delivers 2,400 bytes in a cycle. It hides most of the tiles' time, but not all.
  const double memory = real((shape.m + shape.n) * shape.k * kHalfBytes) / 2400;
  const double cluster = plan.cluster == 1 ? 0 : 700;
  const double merge =
      plan.splits == 1 ? 0 : 3700 + plan.splits * (260 + real(shape.m * shape.n) / 200);
  return std::max(tiles, memory) + 0.06 * tiles + cluster + merge;
}

inline Plan plan_tiles(const Shape& shape, const Chip& chip) {
  Plan best;
  const auto consider = [&](Plan choice) {
    const Plan plan = complete(choice, shape, chip);
    if (best.rows == 0 || estimate_cycles(plan, shape, chip) < estimate_cycles(best, shape, chip))
      best = plan;
    return plan;
  };
  for (const int rows : {128, 64}) {
    for (const int columns : {256, 192, 128, 64}) {
      for (const int cluster : {1, 2}) {
        const int64_t blocks = consider({rows, columns, cluster}).jobs() * cluster;
        for (int splits = 2; splits * blocks <= chip.processors; ++splits)
          consider({rows, columns, cluster, splits});
      }
    }
  }
  return best;
}

}  // namespace kjudge::kernels::matmul
