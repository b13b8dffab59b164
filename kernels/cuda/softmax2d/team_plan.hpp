// How softmax2d shares long columns among a team of blocks that run at the same time.
#pragma once

#include "cuda/softmax2d/plan.hpp"

namespace kjudge::kernels {

/// A stack is all the channels of some columns of one image, and a team of `parts` blocks takes
/// it. Each thread reads a vector at every `stride` elements. The stride is whole rows and whole
/// sectors, so a thread keeps to its columns and its vectors are aligned, whatever the plane is.
struct TeamPlan {
  static constexpr int kMostThreads = 512;
  /// The vectors that a thread takes at once. Tuned on an H200.
  static constexpr int kBatch = 4;
  /// The batches on their way from memory. With more, a thread would stall in asking for them,
  /// and not work on those that have come. Tuned on an H200.
  static constexpr int kAhead = 5;
  /// The other blocks' summaries that a thread waits for at once. Twelve join 132 blocks in two
  /// levels even if a column has only one thread: reasoned, not measured.
  static constexpr int kMostPeeks = 12;

  int threads = 0;
  int across = 1;  ///< stacks across the plane
  int width = 0;   ///< a stack's own columns
  /// Further columns that a stack reads, so that each of its rows can write whole sectors.
  int halo = 0;
  int lanes = 0;  ///< threads along a row, or all of a block's if the stack spans the plane
  int64_t stacks = 0;

  int parts = 1;
  int stride = 0;
  int batches = 0;       ///< per thread
  int slots = 0;         ///< the batches that shared memory holds; any others are read twice
  int fan = 1;           ///< the blocks that merge their summaries at one level
  int mailbox_rows = 0;  ///< per stack: one for each part, and then one for each group of them
  bool evicts = false;   ///< whether L2 is told to replace first what will not be read again

  KJ_PORTABLE constexpr int columns() const { return width + halo; }
  constexpr int64_t mailboxes() const { return stacks * mailbox_rows * columns(); }
  constexpr int slot_bytes() const { return kBatch * threads * kVectorBytes; }
  /// A summary for each element of each thread's vector.
  constexpr int table_bytes(int element_bytes) const {
    return threads * kVectorBytes / element_bytes * TilePlan::kSummaryBytes;
  }
  constexpr int shared_bytes(int element_bytes) const {
    return slots * slot_bytes() + table_bytes(element_bytes);
  }
};

/// Its constants were tuned on an H200.
class TeamPlanner {
 public:
  constexpr TeamPlanner(const SoftmaxShape& shape, int element_bytes, const Chip& chip)
      : shape_(shape), element_bytes_(element_bytes), chip_(chip) {}

  /// None if the GPU is older than Hopper, or an image needs 64-bit indices.
  constexpr std::optional<TeamPlan> plan() {
    if (!chip_.hopper || !fits_32_bits(2 * shape_.channels * shape_.plane)) return {};
    cut_plane(usual_row_bytes());
    size_blocks(usual_threads());
    if (plan_.slots < TeamPlan::kAhead || !cut_channels(best_parts())) return {};
    return plan_;
  }

 private:
  /// How many stacks of this many columns the chip's shared memory holds.
  constexpr int64_t stacks_on_chip(int64_t columns) const {
    return int64_t{chip_.processors} * chip_.shared_bytes /
           (shape_.channels * columns * element_bytes_);
  }

  /// Long rows suit memory, and waste less on the halo. Short ones make smaller stacks.
  constexpr int usual_row_bytes() const {
    const int bytes = (in_whole_sectors(shape_, element_bytes_) ? 2 : 4) * kLineBytes;
    return stacks_on_chip(bytes / element_bytes_) == 0 ? bytes / 2 : bytes;
  }

  /// Small blocks hide each other's waits. Large ones have fewer summaries to merge.
  constexpr int usual_threads() const {
    constexpr int kFewStacks = 8;
    constexpr int kLeastThreads = TeamPlan::kMostThreads / 4;
    if (stacks_on_chip(plan_.width) < kFewStacks) return TeamPlan::kMostThreads;
    return plan_.across == 1 && plan_.width <= kLeastThreads ? kLeastThreads : 2 * kLeastThreads;
  }

  /// Into equal stacks whose rows touch at most `row_bytes`, unless a block has a thread for each
  /// column of the plane.
  constexpr void cut_plane(int row_bytes) {
    const int64_t plane = shape_.plane;
    plan_.width = static_cast<int>(plane);
    if (plane > TeamPlan::kMostThreads / 2) {
      plan_.halo = sector() - static_cast<int>(std::gcd(plane, sector()));
      const int step = plan_.halo == 0 ? kLineBytes / element_bytes_ : sector();
      const int most = (row_bytes / element_bytes_ - 2 * plan_.halo) / step * step;
      plan_.across = static_cast<int>(divide_up(plane, most));
      plan_.width = static_cast<int>(round_up(divide_up(plane, plan_.across), step));
      plan_.lanes = static_cast<int>(divide_up(plan_.width + 2 * plan_.halo, per_vector()));
    }
    plan_.stacks = shape_.images * plan_.across;
  }

  constexpr void size_blocks(int threads) {
    constexpr int kReservedBytes = 1 << 10;  // CUDA's own, for each block
    const int per_processor = TeamPlan::kMostThreads / threads;
    const int room = (chip_.shared_bytes + kReservedBytes) / per_processor - kReservedBytes;
    resident_ = chip_.processors * per_processor;
    plan_.threads = threads;
    if (plan_.across == 1) plan_.lanes = threads;
    plan_.slots = (room - plan_.table_bytes(element_bytes_)) / plan_.slot_bytes();
  }

  /// The elements of an image that a team of this size passes with one vector per thread. A stack
  /// that spans the plane takes whole lines if that idles few threads. It is 0 if the team is too
  /// small.
  constexpr int64_t stride_of(int parts) const {
    const int64_t per_block = plan_.across == 1 ? plan_.threads * per_vector()
                                                : plan_.threads / plan_.lanes * shape_.plane;
    const int64_t most = parts * per_block;
    int64_t period = std::lcm(shape_.plane, kLineBytes / element_bytes_);
    if (plan_.across > 1 || most % period > most / 16) period = std::lcm(shape_.plane, sector());
    return most / period * period;
  }

  constexpr int64_t batches_of(int parts) const {
    const int64_t stride = stride_of(parts);
    if (stride == 0) return INT32_MAX;
    // A stack starts on the line that holds its image's start, or a row early if it has a halo.
    const int64_t image = shape_.channels * shape_.plane;
    const int line = kLineBytes / element_bytes_;
    const int64_t lead =
        plan_.across == 1 ? line - std::gcd(image, line) : (plan_.halo > 0 ? shape_.plane : 0);
    return divide_up(lead + image, stride * TeamPlan::kBatch);
  }

  /// Stacks run in waves. It pays to fill the waves, and to save some, by reading about as many
  /// batches again from L2 as shared memory holds.
  constexpr int best_parts() const {
    constexpr double kWaveCost = 4;       // in batches: to start, to merge and to drain
    constexpr double kRereadCost = 0.15;  // while L2 holds the batch
    int best = chip_.processors;
    double least = 1e30;
    for (int teams = 1; teams <= std::min<int64_t>(plan_.stacks, resident_); ++teams) {
      const int parts = std::min(resident_ / teams, chip_.processors);
      const int64_t batches = batches_of(parts);
      if (batches > 2 * plan_.slots + 1) break;
      const int64_t reread = std::max<int64_t>(batches - plan_.slots, 0);
      const double cost =
          static_cast<double>(divide_up(plan_.stacks, teams)) *
          (kWaveCost + static_cast<double>(batches) + kRereadCost * static_cast<double>(reread));
      if (cost < least) least = cost, best = parts;
    }
    // Further blocks would only have more summaries to merge.
    while (best > 1 && batches_of(best - 1) == 1) --best;
    return best;
  }

  constexpr bool cut_channels(int parts) {
    const int64_t stride = stride_of(parts);
    if (stride == 0 || !fits_32_bits(4 * stride * TeamPlan::kBatch)) return false;
    plan_.parts = parts;
    plan_.stride = static_cast<int>(stride);
    plan_.batches = static_cast<int>(batches_of(parts));
    plan_.slots = std::min(plan_.slots, plan_.batches);
    // Stacks side by side share the lines at their edges, which matters more over many waves.
    constexpr int kFewWaves = 4;
    plan_.evicts = plan_.across == 1 || plan_.batches > plan_.slots ||
                   plan_.stacks * parts <= kFewWaves * resident_;
    // One level if a block can read every part's summaries at once, and otherwise even ones.
    const int most_fan = TeamPlan::kMostPeeks * (plan_.threads / plan_.columns());
    plan_.fan = parts <= most_fan ? parts : 2;
    while (plan_.fan * plan_.fan < parts && plan_.fan < most_fan) ++plan_.fan;
    for (int64_t count = parts; count > 1; count = divide_up(count, plan_.fan))
      plan_.mailbox_rows += static_cast<int>(count);
    return true;
  }

  constexpr int per_vector() const { return kVectorBytes / element_bytes_; }
  constexpr int sector() const { return kSectorBytes / element_bytes_; }

  SoftmaxShape shape_;
  int element_bytes_;
  Chip chip_;
  int resident_ = 0;  ///< the blocks that run at once
  TeamPlan plan_;
};

/// Teams take over from tiles that would need passes. If the tiles take several waves, teams also
/// beat clusters that have a halo, or that are so large that the GPU has few places for them.
/// Tuned on an H200.
constexpr std::optional<TeamPlan> plan_teams(const SoftmaxShape& shape, int element_bytes,
                                             const Chip& chip) {
  const TilePlan tiles = plan_tiles(shape, element_bytes, chip);
  constexpr int kTilesPerWave = 4;  // on each multiprocessor
  const bool one_wave = tiles.stacks * tiles.parts <= kTilesPerWave * chip.processors;
  const bool slow_cluster = tiles.parts > (tiles.halo > 0 ? 1 : kPortableCluster);
  if (!tiles.in_passes && (one_wave || !slow_cluster)) return {};
  return TeamPlanner(shape, element_bytes, chip).plan();
}

}  // namespace kjudge::kernels
