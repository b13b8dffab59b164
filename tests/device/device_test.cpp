#include "device/device.hpp"

#include "device/gpu_monitor.hpp"
#include "helpers.hpp"
#include "report/describe.hpp"

namespace kjudge::testing {
namespace {

constexpr uint32_t kPoison = 0x7FA57FA5;

bool accepts(float got, Expected expected, Tolerance tolerance = {}) {
  Tally tally;
  compare_element({&got, KJ_FLOAT32, 0, 1, &expected, tolerance, kPoison, 1}, 0, tally);
  return tally.wrong == 0;
}

TEST(Comparison, NanMustBeWhereTheReferenceHasItAndNowhereElse) {
  EXPECT_TRUE(accepts(1.5F, {1, 0.5}));
  EXPECT_FALSE(accepts(1.5F, {1, 0.49}));
  EXPECT_FALSE(accepts(NAN, {1, 1e30}));
  EXPECT_FALSE(accepts(1, {1, NAN}));
  EXPECT_TRUE(accepts(NAN, {NAN, NAN}));
  EXPECT_FALSE(accepts(0, {NAN, NAN}));
  EXPECT_FALSE(accepts(reinterpret_bits<float>(kPoison), {NAN, NAN}));
}

TEST(Comparison, InfinityIsRightOnlyWhereFloat32Overflows) {
  EXPECT_TRUE(accepts(INFINITY, {1e39, 1e32}));
  EXPECT_FALSE(accepts(-INFINITY, {1e39, 1e32}));
  EXPECT_FALSE(accepts(INFINITY, {1e38, 1e32}));
  EXPECT_FALSE(accepts(FLT_MAX, {INFINITY, INFINITY}));
}

TEST(Comparison, ExactMeansBitsUnlessAConfigSaysOtherwise) {
  EXPECT_TRUE(accepts(-0.0F, Expected::exactly(0x80000000)));
  EXPECT_FALSE(accepts(0.0F, Expected::exactly(0x80000000)));
  EXPECT_TRUE(accepts(0.001F, Expected::exactly(0), {0, 0, 0.01}));
}

class Devices : public OnEachDevice {};

TEST_P(Devices, FindsTheFirstChangedByte) {
  const auto device = open_device(GetParam());
  const Buffer first(*device, 100003);
  const Buffer second(*device, 100003);
  device->fill(first.bytes(), 0xA5A5A5A5);
  device->copy(second.bytes(), first.bytes().data, /*backwards=*/true);
  const std::vector<Watched> watched{{second.bytes(), first.bytes().data},
                                     {second.bytes(), nullptr, 0xA5}};
  EXPECT_EQ(device->find_changes(watched), (std::vector<int64_t>{-1, -1}));
  for (const int64_t offset : {100002, 50001, 0}) {
    device->fill({second.bytes().data + offset, 1}, 0);
    EXPECT_EQ(device->find_changes(watched), (std::vector<int64_t>{offset, offset}));
  }
}

TEST_P(Devices, NormalInputsAreStandardAndDependOnTheSeed) {
  constexpr size_t kCount = 200000;
  const auto device = open_device(GetParam());
  const Buffer buffer(*device, 4 * kCount);
  const auto drawn = [&](uint64_t seed) {
    std::vector<float> values(kCount);
    device->generate({Distribution::kNormal, seed, 0, kCount, {}}, buffer.as<float>());
    device->download(values.data(), buffer.bytes());
    return values;
  };
  EXPECT_EQ(drawn(1), drawn(1));
  EXPECT_NE(drawn(1), drawn(2));
  std::array<double, 5> moments{};
  for (const float value : drawn(1)) {
    for (size_t k = 1; k < moments.size(); ++k) moments.at(k) += std::pow(value, k) / kCount;
  }
  EXPECT_NEAR(moments[1], 0, 0.01);
  EXPECT_NEAR(moments[2], 1, 0.02);
  EXPECT_NEAR(moments[4], 3, 0.1);
}

TEST_P(Devices, TheFloorWritesEveryOutputByteAndNoOther) {
  const auto device = open_device(GetParam());
  for (const auto& [read_bytes, written_bytes] :
       {std::pair<size_t, size_t>{4, 4}, {400012, 400012}, {1200024, 1236}, {800008, 400004}}) {
    const Buffer input(*device, read_bytes);
    const Buffer output(*device, written_bytes + 4096);
    const Bytes written{output.bytes().data, written_bytes};
    device->fill(input.bytes(), 0);
    for (int variant = 0; variant < device->floor_variants(); ++variant) {
      device->fill(output.bytes(), 0xA5A5A5A5);
      device->run_floor(variant, std::array{input.bytes(), input.bytes()}, std::array{written});
      const std::vector<Watched> watched{{written, nullptr, 0},
                                         {{written.data + written.size, 4096}, nullptr, 0xA5}};
      EXPECT_EQ(device->find_changes(watched), (std::vector<int64_t>{-1, -1}))
          << variant << " " << written_bytes;
    }
  }
}

TEST_P(Devices, ACallThatWaitsLetsTheHoldExpire) {
  const auto device = open_device(GetParam());
  const auto nothing = [] {};
  device->take_sample({"", nothing, nothing, nothing, 0});
  EXPECT_FALSE(device->take_sample({"", nothing, nothing, nothing, 2e6}).hold_expired);
  const Reading waited =
      device->take_sample({"", nothing, [&] { device->wait_idle(); }, nothing, 2000});
  EXPECT_EQ(waited.hold_expired, device->asynchronous());
}

INSTANTIATE_TEST_SUITE_P(, Devices, both_devices(), ByName());

const std::string kFakeNvml = KJUDGE_BINARY_DIR "/tests/libkjudge_fake_nvml.so";

TEST(GpuMonitor, KeepsTheExtremesAndWarnsOfThrottlingAndOtherUsers) {
  GpuMonitor monitor("GPU-1", kFakeNvml);
  const auto warnings = [&] {
    return run_warnings({.complete = true, .conditions = monitor.conditions()});
  };
  monitor.read(/*own_processes=*/1);
  EXPECT_EQ(warnings(), Words());
  monitor.read(/*own_processes=*/1);
  ASSERT_EQ(warnings().size(), 1);
  EXPECT_TRUE(has(warnings()[0], "moved during the run: 1755 to 1980 MHz, memory 2619 MHz"));
  monitor.read(/*own_processes=*/1);
  const Conditions seen = monitor.conditions().value_or(Conditions());
  EXPECT_EQ(seen.readings, 3);
  EXPECT_EQ(seen.min_clock_mhz, 1200);
  EXPECT_EQ(seen.max_temperature_c, 88);
  EXPECT_EQ(seen.throttle_reasons, (Words{"power", "thermal"}));
  EXPECT_EQ(seen.other_processes, 99);
  ASSERT_EQ(warnings().size(), 3);
  EXPECT_TRUE(has(warnings()[0], "--device cuda:N"));
}

TEST(GpuMonitor, WithoutTheLibraryOrTheGpuThereAreNoReadings) {
  for (const auto& [library, problem] :
       {std::pair{kFakeNvml, "does not know GPU-2"}, {"libabsent.so", "libabsent.so"}}) {
    GpuMonitor monitor("GPU-2", library);
    monitor.read(/*own_processes=*/1);
    EXPECT_FALSE(monitor.conditions());
    EXPECT_TRUE(has(monitor.problem(), problem));
  }
}

}  // namespace
}  // namespace kjudge::testing
