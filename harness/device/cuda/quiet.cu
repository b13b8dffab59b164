#include "device/cuda/quiet.cuh"
#include "device/cuda/runtime.cuh"

namespace kjudge::gpu {
namespace {

/// Processes get the GPU in slices of about 2 ms. So one that keeps it this long has no rival.
constexpr uint64_t kQuietNs = 16'000'000;
/// A longer step of the clock was another's slice. Some GPUs tick only every 32 µs.
constexpr uint64_t kGapNs = 100'000;
/// Longer than any hold.
constexpr uint64_t kPatienceNs = 400'000'000;

__global__ void await_quiet_kernel(int* quiet) {
  const uint64_t start = now_ns();
  uint64_t quiet_since = start;
  uint64_t last = start;
  while (last - quiet_since < kQuietNs && last - start < kPatienceNs) {
    const uint64_t now = now_ns();
    if (now - last > kGapNs) quiet_since = now;
    last = now;
  }
  *quiet = last - quiet_since >= kQuietNs ? 1 : 0;
}

/// Under MPS, the kernels of several processes run side by side, and leave no gaps.
bool is_under_mps() {
  constexpr auto kMpsEnabled = static_cast<cudaDeviceAttr>(133);  // named from CUDA 12.3 on
  int enabled = 0;
  if (cudaDeviceGetAttribute(&enabled, kMpsEnabled, 0) != cudaSuccess) cudaGetLastError();
  return enabled != 0;
}

}  // namespace

bool await_quiet() {
  if (is_under_mps()) return false;
  static int* const quiet = pinned_array<int>(1).release();
  await_quiet_kernel<<<1, 1, 0, kStream>>>(quiet);
  check_launch();
  check(cudaStreamSynchronize(kStream));
  return *quiet != 0;
}

}  // namespace kjudge::gpu
