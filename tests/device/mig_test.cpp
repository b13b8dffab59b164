// A MIG instance is part of a GPU, with a UUID of its own and room for smaller clusters.
#include "cuda/robust_scale_gate/plan.hpp"
#include "cuda/softmax2d/plan.hpp"
#include "device/cuda/uuid.hpp"
#include "helpers.hpp"
#include "support/text.hpp"

namespace kjudge::testing {
namespace {

TEST(Mig, AnInstanceHasItsOwnPrefix) {
  const std::array<char, 16> bytes{'\xA6', 0x5A, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  EXPECT_EQ(gpu::format_uuid(bytes, "NVIDIA H100 80GB HBM3"),
            "GPU-a65a0203-0405-0607-0809-0a0b0c0d0e0f");
  EXPECT_EQ(gpu::format_uuid(bytes, "NVIDIA H100 80GB HBM3 MIG 1g.10gb"),
            "MIG-a65a0203-0405-0607-0809-0a0b0c0d0e0f");
}

TEST(Mig, NoPlanAsksForALargerClusterThanTheChipTakes) {
  for (const int most : {1, 2, 4, 8}) {
    const kernels::Chip chip{16, 200 << 10, /*hopper=*/true, most};
    const kernels::GatePlan gate = kernels::plan_gate(1 << 16, 4, chip);
    EXPECT_TRUE(gate.one_cluster);
    EXPECT_EQ(gate.blocks, most);
    for (int64_t channels = 100; channels < 50'000; channels += 97) {
      const kernels::TilePlan tiles = kernels::plan_tiles({2, channels, 1024}, 4, chip);
      ASSERT_TRUE(tiles.in_passes || tiles.parts <= most) << channels;
    }
  }
}

using Clusters = OnEachDevice;

TEST_P(Clusters, OfTheSizeThatTheDriverGivesCanBeLaunched) {
  write("a.cu", R"(#include <kjudge.h>
#include <cstdio>
#include "cuda/common/launch.cuh"
__global__ void nothing() {}
kj_status kj_solve(const kj_call* call) {
  using namespace kjudge::kernels;
  const Chip chip = chip_for(nothing);
  Launch{64, 1024, chip.shared_bytes, chip.cluster_blocks}(kj::stream(call), nothing);
  if (cudaGetLastError() == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess)
    std::fprintf(stderr, "launched %d\n", chip.cluster_blocks);
  return KJ_UNSUPPORTED;
})");
  const Record record = judged("check elu_glu --shape 2 --submission a.cu --flags=" +
                               shell_quote("-I" + shell_quote(source_path("kernels").string())));
  const Environment& machine = record.environment;
  const bool whole_h100 = machine.architecture == "sm_90" && machine.processors == 132;
  EXPECT_TRUE(
      has(record.results.at(0).cases.at(0).printed, whole_h100 ? "launched 16\n" : "launched "));
}

INSTANTIATE_TEST_SUITE_P(, Clusters, ::testing::Values("cuda"), ByName());

}  // namespace
}  // namespace kjudge::testing
