// How attention is cut into jobs, and the order in which blocks take them.
#pragma once

#include "cuda/common/panel.hpp"
#include "cuda/common/plan.hpp"

namespace kjudge::kernels::attention {

/// The keys that the pipeline takes at a time.
inline constexpr int kTileKeys = 128;

/// A row of q has 128 bytes or more, so that no GPU holds 2^31 rows and an int can count them.
struct Shape {
  int heads;   ///< B * H
  int length;  ///< S
  int width;   ///< D
  bool causal;

  KJ_PORTABLE int64_t rows() const { return int64_t{heads} * length; }
};

/// Some neighbouring queries of one head, and the keys in [first_key, end_key).
struct Job {
  int head;
  int first_query;
  int first_key;
  int end_key;

  /// A causal job is empty if its split's keys all come after its queries.
  KJ_PORTABLE bool empty() const { return first_key >= end_key; }
};

struct Plan {
  int queries;      ///< in a job
  int strips;       ///< of that many queries, in a head
  int splits;       ///< parts into which the keys are cut, where the strips would not fill the chip
  int split_keys;   ///< in each
  int group_heads;  ///< heads whose jobs are mixed
  int jobs;

  /// Jobs are numbered group by group, and within a group from the last strips to the first. Long
  /// causal jobs therefore start early, and short ones fill the gaps at the end.
  KJ_PORTABLE Job job(const Shape& shape, int index) const {
    const int first_key = index % splits * split_keys;
    const int strip = index / splits;
    const int first_head = strip / (group_heads * strips) * group_heads;
    const int heads = least(group_heads, shape.heads - first_head);
    const int in_group = strip - first_head * strips;
    const int first_query = (strips - 1 - in_group / heads) * queries;
    const int seen = shape.causal ? least(first_query + queries, shape.length) : shape.length;
    return {first_head + in_group % heads, first_query, first_key,
            least(seen, first_key + split_keys)};
  }

 private:
  KJ_PORTABLE static int least(int a, int b) { return a < b ? a : b; }
};

/// A group's keys and values should stay in L2 while its jobs run. Hopper's is two halves of 25 MB.
inline constexpr int64_t kGroupBytes = 16 << 20;

/// It drops any split that would have no keys.
inline Plan plan_jobs(const Shape& shape, int queries, int splits = 1) {
  const int64_t strips = divide_up(shape.length, queries);
  const int64_t split_keys = round_up(divide_up(shape.length, splits), kTileKeys);
  const int64_t kept_splits = divide_up(shape.length, split_keys);
  const int64_t head_bytes = int64_t{2} * shape.length * shape.width * kHalfBytes;
  const int64_t groups = divide_up(shape.heads, std::max<int64_t>(1, kGroupBytes / head_bytes));
  return {.queries = queries,
          .strips = static_cast<int>(strips),
          .splits = static_cast<int>(kept_splits),
          .split_keys = static_cast<int>(split_keys),
          .group_heads = shape.causal ? static_cast<int>(divide_up(shape.heads, groups)) : 1,
          .jobs = static_cast<int>(shape.heads * strips * kept_splits)};
}

/// At D = 64 a tile's softmax takes longer than its products, so a third consumer is needed to keep
/// the tensor cores busy. At D = 128 there are only registers for two.
constexpr int most_consumers(int width) { return width == 64 ? 3 : 2; }

/// The figures were measured on an H200. Only their proportions matter.
inline double estimate_us(const Plan& plan, const Shape& shape, const Chip& chip) {
  constexpr double kTilesPerStart = 0.6;  // what a job costs beyond its tiles
  constexpr double kMergeUs = 3;
  constexpr double kMergedPerUs = 3e5;  // partial sums
  const int consumers = plan.queries / kWgmmaRows;
  const double tile_us = shape.width == 128 ? 1.37 : (consumers == 2 ? 1.07 : 1.25);
  const int tiles = plan.split_keys / kTileKeys;
  const double longest = tiles + kTilesPerStart;
  double busiest = static_cast<double>(divide_up(plan.jobs, chip.processors)) * longest;
  if (shape.causal && plan.strips > 1) {  // jobs of all lengths even out
    const double mean = tiles * (0.5 + 0.5 / plan.strips) + kTilesPerStart;
    busiest = std::max(longest, mean * plan.jobs / chip.processors);
  }
  const auto partials = static_cast<double>(plan.splits * shape.rows() * shape.width);
  return busiest * tile_us + (plan.splits == 1 ? 0 : kMergeUs + partials / kMergedPerUs);
}

/// The pipeline's plan with the least estimated time.
inline Plan plan_pipeline(const Shape& shape, const Chip& chip) {
  Plan best = plan_jobs(shape, 2 * kWgmmaRows);
  for (int consumers = 2; consumers <= most_consumers(shape.width); ++consumers) {
    const int strips = plan_jobs(shape, consumers * kWgmmaRows).jobs;
    for (int splits = 1; splits <= std::max(1, chip.processors / strips); ++splits) {
      const Plan plan = plan_jobs(shape, consumers * kWgmmaRows, splits);
      if (estimate_us(plan, shape, chip) < estimate_us(best, shape, chip)) best = plan;
    }
  }
  return best;
}

}  // namespace kjudge::kernels::attention
