#include <algorithm>
#include <cmath>

#include "device/cuda/peak.cuh"
#include "device/cuda/peak_kernels.cuh"
#include "device/cuda/peak_wgmma.cuh"

namespace kjudge::gpu {
namespace {

/// The length of one run. A GPU lowers its clock as a load goes on, so this is about as long as a
/// large product, whose samples also start on a rested GPU.
constexpr double kRunUs = 1500;
/// The fastest of these counts.
constexpr int kRuns = 3;
/// Steps of the run that tells how many fit in kRunUs.
constexpr int kTrialSteps = 64;
constexpr int kMostSteps = 1 << 20;

struct PeakKernel {
  void (*function)(int steps, uint32_t* memory);
  double block_flops;  ///< of one block in one step
  int threads = kThreads;
  int shared_bytes = 0;
  void (*draw_panels)(uint32_t* memory) = nullptr;  ///< if it fetches its operands from there
};

template <Product Type>
PeakKernel with_wgmma() {
  return {wgmma_kernel<Type>, kWgmmaStepFlops<Type>, kWgmmaThreads, kWgmmaSharedBytes,
          draw_panels<Type>};
}

template <Product Type>
PeakKernel with_mma() {
  return {mma_kernel<Type>, kMmaStepFlops<Type>};
}

template <class T>
PeakKernel with_fma() {
  return {fma_kernel<T>, kFmaStepFlops};
}

std::optional<PeakKernel> choose_kernel(std::string_view type) {
  cudaFuncAttributes build{};
  check(cudaFuncGetAttributes(&build, build_probe));
  const int major = attribute(cudaDevAttrComputeCapabilityMajor);
  if (type == "float32") return with_fma<float>();
  if (major < 8) {  // Turing's tensor cores take only float16
    if (type == "float16") return with_mma<Product::kFloat16>();
    return type == "float64" ? with_fma<double>() : with_fma<float>();
  }
  if (build.ptxVersion < 10 * std::min(major, 9)) return std::nullopt;
  if (type == "float64") return with_mma<Product::kFloat64>();
  if (build.maxThreadsPerBlock == kWarpgroup) {
    if (type == "float16") return with_wgmma<Product::kFloat16>();
    if (type == "bfloat16") return with_wgmma<Product::kBfloat16>();
    if (type == "tf32") return with_wgmma<Product::kTf32>();
    if (type.starts_with("float8")) return with_wgmma<Product::kFloat8>();
  }
  // From Hopper on, only the desktop GPUs reach their peak with mma.
  if (major != 8 && major != 12) return std::nullopt;
  if (type == "float16") return with_mma<Product::kFloat16>();
  if (type == "bfloat16") return with_mma<Product::kBfloat16>();
  if (type == "tf32") return with_mma<Product::kTf32>();
  return std::nullopt;
}

}  // namespace

std::optional<double> measure_peak(std::string_view type) {
  const std::optional<PeakKernel> kernel = choose_kernel(type);
  if (!kernel) return std::nullopt;
  check(cudaFuncSetAttribute(kernel->function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             kernel->shared_bytes));
  int resident = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel->function, kernel->threads,
                                                      kernel->shared_bytes));
  const int blocks = resident * attribute(cudaDevAttrMultiProcessorCount);
  const int panels = kernel->draw_panels == nullptr ? 0 : panel_count(blocks);
  const DeviceArray<uint32_t> memory = device_array<uint32_t>(std::max(panels * kPanelWords, 1));
  if (panels > 0) {
    kernel->draw_panels<<<panels, kThreads, 0, kStream>>>(memory.get());
    check_launch();
  }
  const Event start = make_event();
  const Event stop = make_event();
  const auto fastest_us = [&](int steps) {
    double best_us = HUGE_VAL;
    for (int run = 0; run < kRuns; ++run) {
      check(cudaEventRecord(start.get(), kStream));
      kernel->function<<<blocks, kernel->threads, kernel->shared_bytes, kStream>>>(steps,
                                                                                   memory.get());
      check_launch();
      check(cudaEventRecord(stop.get(), kStream));
      check(cudaEventSynchronize(stop.get()));
      float time_ms = 0;
      check(cudaEventElapsedTime(&time_ms, start.get(), stop.get()));
      best_us = std::min(best_us, time_ms * 1e3);
    }
    return best_us;
  };
  // A run of no steps takes as long as the launch and the drawing of the operands.
  const double setup_us = fastest_us(0);
  const double step_us = std::max(fastest_us(kTrialSteps) - setup_us, 1.0) / kTrialSteps;
  const int steps = static_cast<int>(std::clamp<double>(kRunUs / step_us, 1, kMostSteps));
  const double time_us = fastest_us(steps) - setup_us;
  if (time_us <= 0) return std::nullopt;
  return kernel->block_flops * blocks * steps / time_us * 1e6;
}

}  // namespace kjudge::gpu
