// How softmax2d cuts its tensor into tiles, each of which one block holds in shared memory.
#pragma once

#include <numeric>
#include <optional>

#include "cuda/common/plan.hpp"

namespace kjudge::kernels {

struct SoftmaxShape {
  int64_t images;
  int64_t channels;
  int64_t plane;
};

/// A block is `lanes` threads along the plane by `slices` down the channels. Each thread holds
/// `depth` channels of one or more packs of `width` columns. Its limits, and the block sizes in
/// plan_in_registers, were tuned on an H100.
struct RegisterPlan {
  static constexpr int kMostThreads = 512;
  static constexpr int kMostValues = 32;  ///< per thread
  /// From this many columns on, a warp mostly stays within one image.
  static constexpr int kLongPlane = 64;

  int width;
  int depth;
  int lanes;
  int slices;

  KJ_PORTABLE static constexpr int most_depth(int width, int element_bytes) {
    return width == 1 && element_bytes == 2 ? 16 : 8;
  }
  /// Enough packs that a thread has 16 loads, or 64 bytes, in flight.
  KJ_PORTABLE static constexpr int packs(int width, int depth, int element_bytes) {
    const int fitting = (width > 1 && element_bytes == 2 ? 32 : 16) / (width * depth);
    return fitting > 1 ? fitting : 1;
  }
};

/// Neighbouring columns that one thread takes.
constexpr int softmax_width(const SoftmaxShape& shape) { return shape.plane % 4 == 0 ? 4 : 1; }

constexpr bool in_whole_sectors(const SoftmaxShape& shape, int element_bytes) {
  return shape.plane * element_bytes % kSectorBytes == 0;
}

/// With more channels than this, tiles in shared memory are faster: their stores are aligned
/// whatever the plane is, and they hold twice as many halves. Tuned on an H100.
constexpr int most_channels_in_registers(const SoftmaxShape& shape, int element_bytes) {
  if (shape.plane * element_bytes < kSectorBytes) return 2;
  if (softmax_width(shape) == 1) {
    const bool long_plane = element_bytes == 2 || shape.plane >= RegisterPlan::kLongPlane;
    return long_plane ? RegisterPlan::most_depth(1, element_bytes) : 3;
  }
  if (!in_whole_sectors(shape, element_bytes)) return 32;
  return element_bytes == 2 ? 64 : 512;
}

constexpr std::optional<RegisterPlan> plan_in_registers(const SoftmaxShape& shape,
                                                        int element_bytes) {
  if (shape.channels > most_channels_in_registers(shape, element_bytes)) return {};
  const int width = softmax_width(shape);
  const int depth =
      power_of_two_for(shape.channels, 1, RegisterPlan::most_depth(width, element_bytes));
  const int64_t slices = divide_up(shape.channels, depth);
  const int usual_threads = element_bytes == 2 ? 256 : 128;
  int lanes = slices == 1 ? usual_threads : kWarp;
  while (lanes * width * element_bytes > kLineBytes && lanes * slices > usual_threads) lanes /= 2;
  const auto whole_warps = static_cast<int>(round_up(slices, std::max(kWarp / lanes, 1)));
  if (!fits_32_bits(whole_warps * shape.plane * element_bytes)) return {};
  return RegisterPlan{width, depth, lanes, whole_warps};
}

/// A tile is `images` x `rows` of the channels x `columns` of the plane. It has several images only
/// if it holds them whole. The tiles above one another are the parts of a stack.
struct TilePlan {
  static constexpr int kThreads = 256;  ///< tuned on an H100
  /// A column's summary is two floats.
  static constexpr int kSummaryBytes = 8;
  static constexpr int kSummariesPerSector = kSectorBytes / kSummaryBytes;

  int width = 1;
  int images = 1;
  int rows = 0;
  int columns = 0;
  /// Further columns that a tile holds, so that each of its rows can write whole sectors.
  int halo = 0;
  int pitch = 0;   ///< elements between rows in shared memory
  int slices = 1;  ///< threads down each column
  int tile_bytes = 0;
  bool staged = false;  ///< results go back through shared memory, to leave as aligned vectors

  int64_t across = 1;  ///< stacks across the plane
  int64_t stacks = 0;
  int parts = 1;
  bool in_passes = false;  ///< otherwise the parts are a cluster, and x is read only once

  KJ_PORTABLE constexpr int lanes() const {
    return width == 1 ? columns + halo : (columns + halo) / 4;
  }
  constexpr int summary_pitch() const {
    return static_cast<int>(round_up(columns + halo, kSummariesPerSector));
  }
  /// The tile, and a table in which threads post their summaries.
  constexpr int shared_bytes() const {
    return tile_bytes + (slices > 1 || parts > 1 ? kThreads * width * kSummaryBytes : 0);
  }
};

class TilePlanner {
 public:
  constexpr TilePlanner(const SoftmaxShape& shape, int element_bytes, const Chip& chip)
      : shape_(shape),
        element_bytes_(element_bytes),
        usual_(std::min(32 << 10, chip.shared_bytes / 4) / element_bytes),
        largest_(std::min(64 << 10, chip.shared_bytes / 3) / element_bytes),
        good_row_((in_whole_sectors(shape, element_bytes) ? 1 : 2) * kLineBytes / element_bytes),
        plan_{.width = softmax_width(shape)} {
    if (!try_whole_columns() && !(chip.hopper && try_cluster(chip.cluster_blocks))) choose_passes();
    const int per_vector = kVectorBytes / element_bytes;
    plan_.stacks = divide_up(shape.images, plan_.images) * plan_.across;
    plan_.slices = std::clamp(TilePlan::kThreads / (plan_.images * plan_.lanes()), 1, plan_.rows);
    plan_.staged = plan_.images > 1 || !in_whole_sectors(shape, element_bytes);
    plan_.tile_bytes = static_cast<int>(
        round_up(plan_.images * plan_.rows * plan_.pitch + per_vector, per_vector) * element_bytes);
  }

  constexpr const TilePlan& plan() const { return plan_; }

 private:
  constexpr bool try_whole_columns() {
    const auto [images, channels, plane] = shape_;
    const int64_t row = 2 * good_row_;
    const bool small = plane <= 2 * row && channels * plane <= largest_;
    if (!small && channels * row > largest_) return false;
    const int64_t most = std::max(usual_ / channels, row);
    cut_plane(small || plane <= most ? plane : busy_columns(most));
    plan_.rows = static_cast<int>(channels);
    plan_.images = static_cast<int>(std::clamp<int64_t>(usual_ / (channels * plane), 1, images));
    return true;
  }

  constexpr bool try_cluster(int most_parts) {
    for (const int64_t row : {good_row_, good_row_ / 2}) {
      cut_rows(row, 2 * row);
      const int64_t rows = divide_up(shape_.channels, most_parts);
      if (rows * plan_.pitch > largest_ + largest_ / 32) continue;
      cut_channels(std::min<int64_t>(usual_parts(), most_parts));
      return true;
    }
    return false;
  }

  constexpr void choose_passes() {
    cut_rows(2 * good_row_, 4 * good_row_);
    cut_channels(usual_parts());
    plan_.in_passes = true;
  }

  /// The most columns up to `most` that keep all of a block's threads at work.
  constexpr int64_t busy_columns(int64_t most) const {
    const int all = TilePlan::kThreads * plan_.width;
    return most >= all ? most / all * all : TilePlan::kThreads / divide_up(all, most) * plan_.width;
  }

  /// For tiles in which each thread keeps to its columns. A plane of up to `whole` is not cut.
  constexpr void cut_rows(int64_t most, int64_t whole) {
    const int64_t all = TilePlan::kThreads * plan_.width;
    cut_plane(shape_.plane <= std::min(whole, all) ? shape_.plane : std::min(most, all));
  }

  /// Into equal tiles that hold at most `most` columns, halo and all.
  constexpr void cut_plane(int64_t most) {
    const int64_t plane = shape_.plane;
    const int per_vector = kVectorBytes / element_bytes_;
    const int sector = kSectorBytes / element_bytes_;
    const int line = kLineBytes / element_bytes_;
    if (plane <= most) {
      plan_.halo = 0;
      plan_.across = 1;
      plan_.pitch = plan_.columns = static_cast<int>(plane);
      return;
    }
    plan_.halo = sector - static_cast<int>(std::gcd(plane, sector));
    const int step = plan_.halo == 0 && most >= line ? line : sector;
    plan_.across = divide_up(plane - plan_.halo, (most - plan_.halo) / step * step);
    plan_.columns = static_cast<int>(round_up(divide_up(plane - plan_.halo, plan_.across), step));
    // Rows lie as far off alignment as they do in x, and no two of them share a vector.
    const auto skew = static_cast<int>(plane % per_vector);
    plan_.pitch = static_cast<int>(round_up(plan_.columns + plan_.halo, per_vector)) +
                  (skew == 0 ? 0 : per_vector + skew);
  }

  constexpr int64_t usual_parts() const {
    return divide_up(shape_.channels * plan_.pitch, usual_ + usual_ / 16);
  }

  /// Tiles that span the plane are whole sectors, or else two of them would write parts of one.
  constexpr void cut_channels(int64_t parts) {
    const int sector = kSectorBytes / element_bytes_;
    const int64_t step = plan_.across == 1 ? sector / std::gcd(shape_.plane, sector) : 1;
    const int64_t rows = round_up(divide_up(shape_.channels, parts), step);
    plan_.rows = static_cast<int>(std::min(rows, shape_.channels));
    plan_.parts = static_cast<int>(divide_up(shape_.channels, plan_.rows));
  }

  SoftmaxShape shape_;
  int element_bytes_;
  // Sizes in elements, tuned on an H100. Their caps for less shared memory are reasoned.
  int64_t usual_;     ///< a tile of which six fit on a multiprocessor
  int64_t largest_;   ///< one of which three do
  int64_t good_row_;  ///< long enough for memory to deliver at full speed
  TilePlan plan_;
};

constexpr TilePlan plan_tiles(const SoftmaxShape& shape, int element_bytes, const Chip& chip) {
  return TilePlanner(shape, element_bytes, chip).plan();
}

}  // namespace kjudge::kernels
