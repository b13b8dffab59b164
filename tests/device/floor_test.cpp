// The floor, for any number of tensors.
#include <numeric>
#include <random>

#include "device/cuda/floor_plan.hpp"
#include "helpers.hpp"

namespace kjudge::testing {
namespace {

/// How often the launch touches each byte of `memory`, through one of the plan's chains.
std::vector<int> touches(const gpu::ChainPlan& plan, const gpu::Chain& chain, int block_vectors,
                         const std::vector<std::byte>& memory) {
  std::vector<int> counts(memory.size());
  for (uint32_t block = 0; block < plan.blocks; ++block) {
    for (int slot = 0; slot < block_vectors; ++slot) {
      const gpu::Piece piece = gpu::BlockShare(plan.segments.data(), chain, block)[slot];
      for (int i = 0; i < piece.bytes; ++i)
        ++counts.at(static_cast<size_t>(piece.data + i - memory.data()));
    }
  }
  return counts;
}

TEST(FloorPlan, OneLaunchTouchesEveryByteOfEveryTensorOnce) {
  std::mt19937_64 random(test_seed());
  for (int round = 0; round < 200; ++round) {
    std::vector<std::byte> memory(1 << 16);
    size_t used = 0;
    const auto carve = [&](std::vector<int>& wanted) {
      std::vector<Bytes> tensors;
      wanted.resize(memory.size());
      for (size_t count = random() % (round % 4 == 0 ? 60 : 5); count > 0; --count) {
        const size_t size = random() % (size_t{2} << random() % 14);
        if (used + size > memory.size()) continue;
        tensors.push_back({memory.data() + used, size});
        std::fill_n(wanted.data() + used, size, 1);
        used += size + random() % 2;
      }
      return tensors;
    };
    std::vector<int> to_read;
    std::vector<int> to_write;
    const std::vector<Bytes> inputs = carve(to_read);
    const std::vector<Bytes> outputs = carve(to_write);
    const int block_vectors = 128 << random() % 4;
    const auto plan = gpu::plan_chains(inputs, outputs, block_vectors / gpu::kVectorsPerLine);
    ASSERT_TRUE(touches(plan, plan.inputs, block_vectors, memory) == to_read) << round;
    ASSERT_TRUE(touches(plan, plan.outputs, block_vectors, memory) == to_write) << round;
  }
}

TEST(FloorPlan, TinyWeightsBesideALargeInputAddOnlyTheirOwnBlocks) {
  const Bytes large{nullptr, size_t{1} << 34};
  const Bytes weights{nullptr, 4096};
  constexpr int64_t kBlockLines = 32;
  EXPECT_EQ(
      gpu::plan_chains(std::array{large, weights, weights}, std::array{large}, kBlockLines).blocks,
      (int64_t{1} << 22) + 2);
}

using Floors = OnEachDevice;

TEST_P(Floors, WriteEveryByteOfManyOutputsAndNoOther) {
  constexpr size_t kGuardBytes = 256;
  using Sizes = std::vector<size_t>;
  Sizes many(40);
  std::iota(many.begin(), many.end(), 1000);
  for (size_t& size : many) size *= 4;
  const auto opened = open_device(device());
  for (const auto& [read_sizes, written_sizes] :
       {std::pair<Sizes, Sizes>{{800012, 4100, 4}, {800012}},
        {{40}, {400004, 0, 12, 2048}},
        {{}, {4, 4}},
        {many, many}}) {
    std::vector<Buffer> buffers;
    std::vector<Bytes> inputs;
    std::vector<Bytes> outputs;
    std::vector<Watched> watched;
    for (const size_t size : read_sizes) {
      inputs.push_back(buffers.emplace_back(*opened, size).bytes());
      opened->fill(inputs.back(), 0);
    }
    for (const size_t size : written_sizes) {
      std::byte* data = buffers.emplace_back(*opened, size + kGuardBytes).bytes().data;
      outputs.push_back({data, size});
      if (size > 0) watched.push_back({outputs.back(), nullptr, 0});
      watched.push_back({{data + size, kGuardBytes}, nullptr, 0xA5});
    }
    for (int variant = 0; variant < opened->floor_variants(); ++variant) {
      for (const Bytes output : outputs)
        opened->fill({output.data, output.size + kGuardBytes}, 0xA5A5A5A5);
      opened->run_floor(variant, inputs, outputs);
      for (const Watched& region : watched) {
        ASSERT_EQ(opened->find_changes(std::array{region}).at(0), -1)
            << "variant " << variant << ", " << outputs.size() << " outputs";
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Floors, both_devices(), ByName());

}  // namespace
}  // namespace kjudge::testing
