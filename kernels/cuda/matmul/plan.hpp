// How a matrix product is cut into tiles. The plan estimates the time of each way that the kernel
// knows, and takes the least.
#pragma once

#include <cmath>

#include "cuda/common/panel.hpp"
#include "cuda/common/plan.hpp"

namespace kjudge::kernels::matmul {

/// Rows this far apart start at the same place in a vector. They are said to be in one phase.
inline constexpr int kPhases = kVectorBytes / kHalfBytes;
/// A window is what a step reads of a row that starts anywhere: the vectors around a panel's worth.
inline constexpr int kWindowColumns = kPanelColumns + kPhases;
inline constexpr int kWindowRowBytes = kWindowColumns * kHalfBytes;

struct Shape {
  int64_t m;
  int64_t n;
  int64_t k;

  bool empty() const { return m == 0 || n == 0 || k == 0; }
  /// The length of a row of a or w as the kernels read it: a whole number of 16-byte vectors. Long
  /// rows that must be padded anyway become whole lines of L2, which are quicker to read.
  KJ_PORTABLE int64_t padded_k() const {
    constexpr int64_t kPerVector = kVectorBytes / kHalfBytes, kPerLine = kLineBytes / kHalfBytes;
    return k % kPerVector == 0 ? k : round_up(k, k > kPerLine ? kPerLine : kPerVector);
  }
  /// A step adds one panel's worth of terms to each sum.
  KJ_PORTABLE int64_t steps() const { return divide_up(k, kPanelColumns); }
};

inline constexpr int kMostStages = 12;
inline constexpr int kBarrierBytes = 2 * kMostStages * 8;

/// The operand whose rows the kernel reads in place although they are not whole vectors
/// (staggered.cuh). It must be wgmma's left one, so for w the two change places and the kernel
/// computes the transpose of y.
enum class Staggered { kNeither, kA, kW };

/// A staggered tile always has two consumers.
inline constexpr int kStaggeredRows = 2 * kWgmmaRows;

struct Plan {
  int rows = 0;     ///< of a tile of y: 64 for each consumer warpgroup
  int columns = 0;  ///< of a tile of y
  int cluster = 1;  ///< blocks whose tiles lie one above the other, and so share their rows of w
  int splits = 1;   ///< parts into which K is cut, where there are too few tiles to fill the chip
  Staggered staggered = Staggered::kNeither;
  int stages = 0;
  int blocks = 0;
  int64_t down = 0;    ///< clusters' tiles in a column of y
  int64_t across = 0;  ///< tiles in a row of y
  int64_t steps = 0;   ///< in each split but the last

  KJ_PORTABLE bool is_staggered() const { return staggered != Staggered::kNeither; }
  KJ_PORTABLE bool transposed() const { return staggered == Staggered::kW; }
  /// The product as the kernel sees it. The fields above speak of this one.
  Shape turn(const Shape& shape) const {
    return transposed() ? Shape{shape.n, shape.m, shape.k} : shape;
  }
  /// The rows that are copied and padded first.
  Shape padded_part(const Shape& shape) const {
    if (shape.padded_k() == shape.k) return {0, 0, shape.k};
    return is_staggered() ? Shape{0, turn(shape).n, shape.k} : shape;
  }

  KJ_PORTABLE int consumers() const { return rows / kWgmmaRows; }
  /// The rows of a that a step copies. The copy engine is slow to write the zeros below a short a.
  /// Without them those rows' sums are arbitrary, but they are never stored.
  KJ_PORTABLE int copied_rows(const Shape& turned) const {
    return is_staggered() || turned.m >= rows ? rows : static_cast<int>(round_up(turned.m, 8));
  }
  KJ_PORTABLE int a_bytes() const {
    return rows * (is_staggered() ? kWindowRowBytes : kPanelRowBytes);
  }
  KJ_PORTABLE int stage_bytes() const { return a_bytes() + columns * kPanelRowBytes; }
  /// Outboxes have one panel, not two, where that leaves room for a fourth stage of windows.
  KJ_PORTABLE int outbox_bytes() const {
    return consumers() * kOutboxBytes / (is_staggered() ? 2 : 1);
  }
  KJ_PORTABLE int64_t jobs() const { return down * across * splits; }
  /// The floats in a row of a split's partial sums.
  KJ_PORTABLE int64_t partial_pitch() const { return across * columns; }
  int shared_bytes() const { return stages * stage_bytes() + outbox_bytes() + kBarrierBytes; }
};

/// Fills in what follows from the first five fields. It drops any split that would be empty.
inline Plan complete(Plan plan, const Shape& shape, const Chip& chip) {
  plan.down = divide_up(plan.turn(shape).m, int64_t{plan.rows} * plan.cluster);
  plan.across = divide_up(plan.turn(shape).n, plan.columns);
  plan.steps = divide_up(shape.steps(), plan.splits);
  plan.splits = static_cast<int>(divide_up(shape.steps(), plan.steps));
  plan.stages =
      std::min(kMostStages, (chip.shared_bytes - plan.shared_bytes()) / plan.stage_bytes());
  const int64_t clusters = std::min<int64_t>(plan.jobs(), chip.processors / plan.cluster);
  plan.blocks = static_cast<int>(clusters) * plan.cluster;
  return plan;
}

constexpr double real(int64_t count) { return static_cast<double>(count); }

/// A step waits for the slowest of three: the tensor cores, which add 2,048 terms in a cycle; the
/// copy engine, which fills a panel's row in 2; and L2, which is slower with many blocks at work
/// and with rows that straddle its lines. `shape` is as the plan has turned it.
inline double step_cycles(const Plan& plan, const Shape& shape, const Chip& chip) {
  const double fill = 2.0 * (plan.rows + plan.columns);
  // Filling takes some power from the tensor cores, and staggered rows come through registers.
  const double multiply = plan.rows * plan.columns * kPanelColumns / 2048.0 + 0.2 * fill +
                          (plan.is_staggered() ? 280 : 0);
  const double straddling = shape.padded_k() % kPanelColumns == 0 ? 1 : 1.7;
  const double a_rows = std::min<double>(plan.rows, real(shape.m));
  const double w_rows = std::min<double>(plan.columns, real(shape.n)) / plan.cluster;
  const double reads = a_rows * (plan.is_staggered() ? 2.4 : straddling) + w_rows * straddling;
  return std::max({multiply, fill, reads * (0.4 + 1.75 * plan.blocks / chip.processors)});
}

/// The figures here and above were fitted to the times of many plans on an H200, over shapes of
/// every kind.
inline double estimate_cycles(const Plan& plan, const Shape& product, const Chip& chip) {
  const Shape shape = plan.turn(product), padded = plan.padded_part(product);
  const bool threads_store = plan.splits > 1 || plan.is_staggered() || shape.n % kPhases != 0;
  const double store = 770 + plan.rows * plan.columns * (threads_store ? 0.13 : 0.03);
  const double job = real(plan.steps) * step_cycles(plan, shape, chip) + store;
  // The chip is short of power, so the blocks at work run faster while others are idle.
  const double mean_jobs = real(plan.jobs() * plan.cluster) / chip.processors;
  const double tiles = job * (std::ceil(mean_jobs) + mean_jobs) / 2;
  const double memory = real((shape.m + shape.n) * shape.k + shape.m * shape.n) / 2000;

  const double padding = real((padded.m + padded.n) * shape.padded_k()) / 550;
  const double start = (plan.is_staggered() ? 2900 : 0) + (plan.cluster == 1 ? 0 : 300);
  const double merge =
      plan.splits == 1 ? 0 : 1200 + plan.splits * (100 + real(shape.m * shape.n) / 750);
  return padding + start + std::max(tiles, memory) + 0.15 * std::min(tiles, memory) + merge;
}

inline Plan plan_tiles(const Shape& shape, const Chip& chip) {
  Plan best;
  const auto consider = [&](Plan choice) {
    const Plan plan = complete(choice, shape, chip);
    if (best.rows == 0 || estimate_cycles(plan, shape, chip) < estimate_cycles(best, shape, chip))
      best = plan;
    return plan;
  };
  const auto consider_tiles = [&](int rows, Staggered staggered) {
    for (const int columns : {256, 192, 128, 64}) {
      for (const int cluster : {1, 2}) {
        const int64_t blocks = consider({rows, columns, cluster, 1, staggered}).jobs() * cluster;
        const int64_t most_splits = std::min(shape.steps(), 2 * chip.processors / blocks);
        for (int splits = 2; splits <= most_splits; ++splits)
          consider({rows, columns, cluster, splits, staggered});
      }
    }
  };
  for (const int rows : {128, 64}) consider_tiles(rows, Staggered::kNeither);
  if (shape.padded_k() != shape.k && std::max(shape.m, shape.n) >= kPhases)
    consider_tiles(kStaggeredRows, shape.m >= shape.n ? Staggered::kA : Staggered::kW);
  return best;
}

}  // namespace kjudge::kernels::matmul
