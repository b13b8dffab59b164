// Launch plans are plain host code, so their promises are checked here for any GPU.
#include <array>
#include <random>
#include <set>

#include "cuda/attention/plan.hpp"
#include "cuda/common/divider.hpp"
#include "cuda/common/relay_plan.hpp"
#include "cuda/cross_entropy/plan.hpp"
#include "cuda/layer_norm/plan.hpp"
#include "cuda/matmul/plan.hpp"
#include "cuda/pairwise_distance/plan.hpp"
#include "cuda/prefix_sum/plan.hpp"
#include "cuda/robust_scale_gate/plan.hpp"
#include "cuda/softmax2d/plan.hpp"
#include "cuda/softmax2d/team_plan.hpp"
#include "cuda/top_k/plan.hpp"
#include "helpers.hpp"

namespace kjudge::testing {
namespace {

using namespace kernels;

class Plans : public ::testing::Test {
 protected:
  static constexpr int kRounds = 20000;

  /// From 1 to 2^bits, with every magnitude as likely.
  int64_t size(uint64_t bits) {
    return 1 + static_cast<int64_t>(random_() % (uint64_t{1} << (random_() % (bits + 1))));
  }

  int element_bytes() { return random_() % 2 == 0 ? 2 : 4; }

  /// With the shared memory of Turing, of a consumer Ampere, of an A100 or of Hopper.
  Chip any_chip() {
    const int kib = std::array{64, 99, 163, 227}.at(random_() % 4);
    const bool hopper = kib > 64 && random_() % 2 == 0;
    return {static_cast<int>(size(9)), kib << 10, hopper, hopper ? 8 << random_() % 2 : 1};
  }

 private:
  std::mt19937_64 random_{test_seed()};
};

TEST_F(Plans, TheDividerIsExact) {
  for (int round = 0; round < kRounds; ++round) {
    const int64_t narrow = size(30);
    const int64_t wide = size(62);
    for (const int64_t value : {int64_t{0}, narrow - 1, narrow, size(30), int64_t{INT32_MAX}}) {
      ASSERT_EQ(Divider<uint32_t>(narrow).quotient(static_cast<uint32_t>(value)), value / narrow);
    }
    for (const int64_t value : {wide - 1, wide, size(62), INT64_MAX}) {
      ASSERT_EQ(Divider<uint64_t>(wide).quotient(static_cast<uint64_t>(value)), value / wide);
    }
  }
}

TEST_F(Plans, SoftmaxRegistersCoverEveryChannelInWholeWarps) {
  for (int round = 0; round < kRounds; ++round) {
    const SoftmaxShape shape{size(10), size(10), size(32)};
    const int bytes = element_bytes();
    const std::optional<RegisterPlan> plan = plan_in_registers(shape, bytes);
    if (!plan) continue;
    SCOPED_TRACE(::testing::Message() << shape.channels << " channels, plane " << shape.plane);
    ASSERT_EQ(shape.plane % plan->width, 0);
    ASSERT_EQ(plan->lanes * plan->slices % kWarp, 0);
    ASSERT_LE(plan->lanes * plan->slices, RegisterPlan::kMostThreads);
    ASSERT_GE(plan->slices * plan->depth, shape.channels);
    ASSERT_LE(plan->slices * shape.plane * bytes, UINT32_MAX);
    ASSERT_TRUE(plan->slices == 1 ||
                (plan->lanes <= kWarp && plan->width * plan->depth == RegisterPlan::kMostValues));
  }
}

TEST_F(Plans, SoftmaxTilesCoverTheTensorAndFitTheChip) {
  for (int round = 0; round < kRounds; ++round) {
    const SoftmaxShape shape{size(8), size(32), size(32)};
    if (static_cast<double>(shape.images * shape.channels) * static_cast<double>(shape.plane) >
        0x1p36)
      continue;
    const Chip chip = any_chip();
    const TilePlan plan = plan_tiles(shape, element_bytes(), chip);
    SCOPED_TRACE(::testing::Message() << shape.channels << " channels, plane " << shape.plane);
    ASSERT_LE(plan.shared_bytes(), chip.shared_bytes);
    ASSERT_LE(plan.stacks * plan.parts, INT32_MAX);
    ASSERT_EQ(divide_up(shape.channels, plan.rows), plan.parts);
    ASSERT_EQ(divide_up(shape.plane - plan.halo, plan.columns), plan.across);
    ASSERT_EQ(plan.lanes() * plan.width, plan.columns + plan.halo);
    ASSERT_TRUE(plan.images == 1 || (plan.across == 1 && plan.parts == 1));
    ASSERT_TRUE(plan.staged || (plan.halo == 0 && plan.width > 1));
    if (plan.slices > 1 || plan.parts > 1 || plan.in_passes) {
      ASSERT_LE(plan.images * plan.slices * plan.lanes(), TilePlan::kThreads);
    }
    if (!plan.in_passes) {
      ASSERT_LE(plan.parts, chip.cluster_blocks);
    }
  }
}

TEST_F(Plans, SoftmaxTeamsAreResidentAndKeepToTheirColumns) {
  int planned = 0;
  for (int round = 0; round < kRounds; ++round) {
    const SoftmaxShape shape{size(8), size(24), size(20)};
    const Chip chip = any_chip();
    const int bytes = element_bytes();
    if (shape.images * shape.channels * shape.plane > int64_t{1} << 36) continue;
    const std::optional<TeamPlan> plan = plan_teams(shape, bytes, chip);
    if (!plan) continue;
    ++planned;
    SCOPED_TRACE(::testing::Message() << shape.channels << " channels, plane " << shape.plane);
    const int per_processor = TeamPlan::kMostThreads / plan->threads;
    ASSERT_LE(plan->parts, chip.processors);
    ASSERT_LE(plan->shared_bytes(bytes) * per_processor, chip.shared_bytes);
    ASSERT_LE(plan->stacks * plan->parts, INT32_MAX);
    ASSERT_EQ(divide_up(shape.plane, plan->width), plan->across);
    ASSERT_EQ(plan->stride % std::lcm(shape.plane, kSectorBytes / bytes), 0);
    const int64_t reach = int64_t{plan->stride} * plan->batches * TeamPlan::kBatch;
    ASSERT_GE(reach, (shape.channels + (plan->halo > 0 ? 1 : 0)) * shape.plane);
    ASSERT_LE(reach, INT32_MAX);
    ASSERT_GE(plan->slots, std::min(plan->batches, TeamPlan::kAhead));
    ASSERT_LE(plan->fan, TeamPlan::kMostPeeks * (plan->threads / plan->columns()));
  }
  EXPECT_GT(planned, 0);
}

TEST_F(Plans, DistanceThreadsCoverEveryRow) {
  for (int round = 0; round < kRounds; ++round) {
    const int64_t length = size(34);
    const int64_t rows = size(24);
    const int per_vector = kVectorBytes / element_bytes();
    const DistancePlan plan = plan_distance(rows, length, kVectorBytes / per_vector);
    SCOPED_TRACE(::testing::Message() << rows << " rows of " << length);
    ASSERT_EQ(plan.threads % plan.threads_per_row, 0);
    ASSERT_EQ(plan.threads % kWarp, 0);
    ASSERT_GE(plan.rows_per_block, 1);
    if (plan.kind == RowKind::kStaged) {
      ASSERT_LT(plan.rows_per_block * length + per_vector - 1,
                plan.threads * DistancePlan::kStagedLoads * per_vector);
    } else if (plan.kind == RowKind::kPlain) {
      ASSERT_LE(length, plan.threads_per_row * DistancePlan::kPlainLoads * per_vector);
    } else {
      ASSERT_GE(plan.threads_per_row, per_vector);
      ASSERT_EQ(divide_up(length / per_vector, plan.vectors_per_part), plan.parts);
      ASSERT_TRUE(plan.parts == 1 || (rows <= 65535 && plan.rows_per_block == 1));
    }
  }
}

TEST_F(Plans, GateBlocksAreAllResidentAndCoverTheTensor) {
  for (int round = 0; round < kRounds; ++round) {
    const int64_t elements = size(34);
    const int per_vector = kVectorBytes / element_bytes();
    Chip chip = any_chip();
    chip.shared_bytes -= 26 << 10;  // the selection's own
    const GatePlan plan = plan_gate(elements, kVectorBytes / per_vector, chip);
    ASSERT_LE(plan.blocks, std::min(chip.processors, GatePlan::kMostBlocks));
    ASSERT_TRUE(!plan.one_cluster || (chip.hopper && plan.blocks <= kPortableCluster));
    ASSERT_EQ(divide_up(elements / per_vector, plan.threads()), plan.rounds);
    ASSERT_LE(plan.shared_bytes(), chip.shared_bytes);
    ASSERT_TRUE(!plan.bracketed ||
                (plan.staged > per_vector && 2 * plan.outer_votes < plan.blocks));
    ASSERT_GE(plan.cold_rounds, 0);
    // The second launch checks no bounds, and the last round may be partial.
    ASSERT_TRUE(plan.cold_rounds == 0 || plan.first_warm_round() < plan.rounds);
  }
}

/// What every GPU gives a block without being asked.
constexpr int kUsualSharedBytes = 48 << 10;

void expect_whole_groups(const StagedRows& block, int most_threads) {
  EXPECT_EQ(block.threads % kWarp, 0);
  EXPECT_LE(block.threads, most_threads);
  EXPECT_TRUE(block.lanes > kWarp ? block.lanes == block.threads
                                  : std::has_single_bit(static_cast<unsigned>(block.lanes)));
  EXPECT_EQ(block.rows % (block.threads / block.lanes), 0);
}

void expect_relay_fits(const RelayPlan& relay, const Chip& chip) {
  EXPECT_TRUE(chip.hopper);
  EXPECT_LE(relay.shared_bytes(), chip.shared_bytes);
  EXPECT_LE(relay.stages, RelayPlan::kMostStages);
  EXPECT_TRUE(relay.loading >= 1 && relay.loading < relay.stages);
  EXPECT_EQ(relay.stage_bytes % kLineBytes, 0);
}

TEST_F(Plans, ARelayAlwaysHasAStageThatIsNotLoading) {
  for (int round = 0; round < kRounds; ++round) {
    const Chip chip = any_chip();
    const RelayPlan relay = plan_relay(static_cast<int>(size(10)) * kLineBytes, chip);
    if (relay.fits()) expect_relay_fits(relay, chip);
  }
}

TEST_F(Plans, ARowIsCutIntoAlignedVectorsAndAFewLooseElements) {
  for (int round = 0; round < kRounds; ++round) {
    const int bytes = element_bytes();
    const auto address = static_cast<int>(size(16)) * bytes;
    const auto length = static_cast<int>(size(12));
    const RowCut cut = cut_row(static_cast<uint32_t>(address), length, bytes);
    ASSERT_EQ(cut.vectors * kVectorBytes + cut.loose * bytes, length * bytes);
    ASSERT_LT(cut.loose, kWarp);
    ASSERT_TRUE(cut.vectors == 0 || (address + cut.head * bytes) % kVectorBytes == 0);
    ASSERT_TRUE(cut.loose == cut.head || cut.loose_at(cut.loose - 1) == length - 1);
  }
}

TEST_F(Plans, LayerNormHoldsEveryColumnAndItsTeamsAreResident) {
  std::set<NormKind> kinds;
  for (int round = 0; round < kRounds && !HasFailure(); ++round) {
    const int64_t rows = size(20);
    const int64_t length = size(14) * (size(1) == 1 ? 1 : size(14));
    const int bytes = element_bytes();
    const Chip chip = any_chip();
    const NormPlan plan = plan_norm(rows, length, bytes, chip);
    SCOPED_TRACE(::testing::Message() << rows << "x" << length << " on " << chip.processors);
    kinds.insert(plan.kind);
    if (plan.kind == NormKind::kRegisters) {
      expect_whole_groups(plan.block, NormPlan::kMostThreads);
      EXPECT_EQ(length * bytes % kVectorBytes, 0);
      EXPECT_GE(plan.block.lanes * NormPlan::kVectors * kVectorBytes, length * bytes);
    } else if (plan.kind == NormKind::kStaged) {
      expect_whole_groups(plan.block, NormPlan::kMostThreads);
      EXPECT_GE(plan.shared_bytes, plan.block.rows * length * bytes + kStagingSlack);
      EXPECT_LE(plan.shared_bytes, kUsualSharedBytes);
      EXPECT_LE(plan.columns, NormPlan::kMostStagedColumns);
      EXPECT_GE(plan.columns * plan.block.lanes, length);
    } else {
      EXPECT_EQ(plan.parts, divide_up(length, plan.columns));
      EXPECT_LE(plan.shared_bytes, kUsualSharedBytes);
    }
    if (plan.kind != NormKind::kTeams) continue;
    expect_relay_fits(plan.relay, chip);
    EXPECT_GE(plan.relay.stage_bytes, plan.columns * bytes + kLineBytes);
    EXPECT_LE(plan.columns, NormPlan::kCrewThreads * NormPlan::kCrewColumns);
    EXPECT_LE(plan.teams * plan.parts, chip.processors);
    EXPECT_LE(plan.parts, NormPlan::kMostInTeam);
    EXPECT_TRUE(plan.teams >= 1 && plan.teams <= rows);
  }
  EXPECT_EQ(kinds.size(), 4);
}

TEST_F(Plans, CrossEntropyTilesCoverEveryClassAndFitAnyGpu) {
  for (int round = 0; round < kRounds && !HasFailure(); ++round) {
    const int64_t classes = size(32);
    const int bytes = element_bytes();
    const LossPlan plan = plan_loss(size(20), classes, bytes);
    SCOPED_TRACE(classes);
    expect_whole_groups(plan.tile, StagedRows::kMostThreads);
    if (!plan.staged) {
      EXPECT_EQ(plan.parts, divide_up(classes, plan.columns));
      EXPECT_EQ(plan.tile.rows, 1);
      continue;
    }
    EXPECT_EQ(plan.parts, 1);
    EXPECT_TRUE(plan.tiny == 0 || (plan.tiny >= classes && plan.tile.lanes == 1));
    EXPECT_TRUE(plan.swizzle_run == 1 || classes * bytes % (plan.swizzle_run * kVectorBytes) == 0);
    EXPECT_GE(plan.logits_bytes, plan.tile.rows * classes * bytes + kStagingSlack);
    EXPECT_LE(plan.shared_bytes, kUsualSharedBytes);
  }
}

TEST_F(Plans, PrefixSumTilesHoldWholeRowsOrHaveATotalAtEveryLevel) {
  for (int round = 0; round < kRounds; ++round) {
    const int64_t rows = size(10);
    const int64_t length = size(26);
    const int bytes = element_bytes();
    const Chip chip = any_chip();
    const ScanPlan plan = plan_scan(rows, length, bytes, chip);
    SCOPED_TRACE(::testing::Message() << rows << "x" << length);
    ASSERT_EQ(plan.tiles, divide_up(rows * length, plan.tile));
    ASSERT_LE(plan.room_bytes(), chip.shared_bytes);
    if (plan.kind == ScanKind::kWholeRows) {
      ASSERT_TRUE(plan.threads % kWarp == 0 && plan.threads <= ScanPlan::kMostThreads);
      ASSERT_EQ(plan.tile % length, 0);
      ASSERT_LE(plan.tile * bytes + kLineBytes, plan.room_bytes());
      continue;
    }
    ASSERT_EQ(plan.tile * bytes, ScanPlan::kThreads * ScanPlan::kStripBytes);
    for (int level = 0; level < ScanPlan::kLevels; ++level) {
      const int end = level + 1 < ScanPlan::kLevels ? plan.level_start[level + 1] : plan.totals;
      ASSERT_LT((plan.tiles - 1) >> (level * ScanPlan::kLevelBits), end - plan.level_start[level]);
    }
  }
}

TEST_F(Plans, EveryLevelOfTopKsTreeHasKNodes) {
  for (int round = 0; round < kRounds; ++round) {
    const int64_t rows = size(20);
    const int64_t length = std::min<int64_t>(size(32), UINT32_MAX);
    const auto k = static_cast<int>(std::min(size(10), length));
    const SelectPlan plan = plan_select(rows, length, k);
    SCOPED_TRACE(::testing::Message() << rows << "x" << length << ", k = " << k);
    ASSERT_TRUE(plan.kind != SelectKind::kByRank || plan.rows_per_block * length <= plan.threads);
    ASSERT_TRUE(plan.kind != SelectKind::kByWarp || k <= kWarp);
    if (plan.kind != SelectKind::kByBlock) continue;
    ASSERT_LE(plan.levels, SelectPlan::kMostLevels);
    for (int level = 1; level <= plan.levels; ++level) {
      ASSERT_EQ(plan.size[level], divide_up(plan.size[level - 1], SelectPlan::kFan));
      ASSERT_GE(plan.size[level], k);
      ASSERT_EQ(plan.start[level + 1] - plan.start[level], rows * plan.size[level]);
    }
    ASSERT_TRUE(k <= plan.sorted && plan.sorted <= plan.listed);
    ASSERT_LT((plan.sorted + plan.listed) * 8, kUsualSharedBytes);
  }
}

TEST_F(Plans, MatmulTilesCoverTheProductWithNoEmptySplit) {
  for (int round = 0; round < kRounds / 40; ++round) {
    const matmul::Shape shape{size(16), size(16), size(18)};
    const Chip chip{static_cast<int>(1 + size(8)), 227 << 10, true, 8};
    const matmul::Plan plan = matmul::plan_tiles(shape, chip);
    SCOPED_TRACE(::testing::Message() << shape.m << "x" << shape.n << "x" << shape.k);
    ASSERT_GE(plan.down * plan.cluster * plan.rows, plan.turn(shape).m);
    ASSERT_GE(plan.across * plan.columns, plan.turn(shape).n);
    ASSERT_GE(plan.copied_rows(plan.turn(shape)), std::min<int64_t>(plan.rows, plan.turn(shape).m));
    if (plan.is_staggered()) {
      ASSERT_EQ(plan.rows, matmul::kStaggeredRows);
      ASSERT_GE(plan.turn(shape).m, matmul::kPhases);
    }
    ASSERT_EQ(plan.splits, divide_up(shape.steps(), plan.steps));
    ASSERT_TRUE(shape.padded_k() >= shape.k && shape.padded_k() * kHalfBytes % kVectorBytes == 0);
    ASSERT_GE(plan.stages, 2);  // a consumer frees a stage only once it has begun the next
    ASSERT_LE(plan.shared_bytes(), chip.shared_bytes);
    ASSERT_EQ(plan.blocks % plan.cluster, 0);
    ASSERT_TRUE(plan.blocks > 0 && plan.blocks <= chip.processors);
  }
}

TEST_F(Plans, AttentionJobsGiveEachStripItsKeysOnce) {
  for (int round = 0; round < kRounds / 40; ++round) {
    const attention::Shape shape{static_cast<int>(size(6)), static_cast<int>(size(14)),
                                 32 * element_bytes(), round % 2 == 0};
    const attention::Plan plan = attention::plan_pipeline(shape, any_chip());
    SCOPED_TRACE(::testing::Message() << shape.heads << "x" << shape.length << "x" << shape.width);
    ASSERT_LE(plan.queries, attention::most_consumers(shape.width) * kWgmmaRows);
    ASSERT_EQ(plan.strips, divide_up(shape.length, plan.queries));
    std::vector<int> next_key(static_cast<size_t>(shape.heads * plan.strips));
    const auto next_of = [&](int head, int strip) -> int& {
      const int index = head * plan.strips + strip;
      return next_key.at(static_cast<size_t>(index));
    };
    for (int index = 0; index < plan.jobs; ++index) {
      const attention::Job job = plan.job(shape, index);
      if (job.empty()) continue;
      int& next = next_of(job.head, job.first_query / plan.queries);
      ASSERT_EQ(job.first_key, next);
      next = job.end_key;
    }
    for (int head = 0; head < shape.heads; ++head) {
      for (int strip = 0; strip < plan.strips; ++strip) {
        const int seen = shape.causal ? (strip + 1) * plan.queries : shape.length;
        ASSERT_EQ(next_of(head, strip), std::min(seen, shape.length));
      }
    }
  }
}

}  // namespace
}  // namespace kjudge::testing
