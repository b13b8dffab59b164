// The plain way: sort with CUB, read off the quartiles, then one thread per element.
#include <kjudge.h>

#include <cub/device/device_radix_sort.cuh>

namespace {

constexpr int kThreads = 256;

struct Scaling {
  float median;
  float spread;
};

// The workspace holds the scaling, the sorted copy and CUB's own scratch, each aligned to 256.
constexpr size_t kSortedOffset = 256;
size_t scratch_offset(int64_t n) { return kSortedOffset + (n * sizeof(float) + 255) / 256 * 256; }

/// CUB is faster with 32-bit counts, so it gets one where that is enough.
cudaError_t sort(void* scratch, size_t& bytes, const float* x, float* sorted, int64_t n,
                 cudaStream_t stream) {
  using Sort = cub::DeviceRadixSort;
  if (n > INT32_MAX) return Sort::SortKeys(scratch, bytes, x, sorted, n, 0, 32, stream);
  return Sort::SortKeys(scratch, bytes, x, sorted, static_cast<int>(n), 0, 32, stream);
}

__device__ float quartile(const float* sorted, int64_t n, int k) {
  const int64_t rank = k * n / 4;
  return k * n % 4 == 0 ? (sorted[rank - 1] + sorted[rank]) / 2 : sorted[rank];
}

__global__ void find_scaling(const float* sorted, int64_t n, float eps, Scaling* scaling) {
  const bool has_nan = isnan(sorted[0]) || isnan(sorted[n - 1]);  // NaNs sort to the ends
  scaling->median = has_nan ? NAN : quartile(sorted, n, 2);
  scaling->spread = quartile(sorted, n, 3) - quartile(sorted, n, 1) + eps;
}

__global__ void gate(const float* x, float* y, int64_t n, const Scaling* scaling) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) y[i] = (x[i] - scaling->median) / scaling->spread / (1 + expf(-x[i]));
}

}  // namespace

size_t kj_workspace_bytes(const kj_call* call) {
  const int64_t n = kj_elements(call->inputs);
  size_t bytes = 0;
  // If this fails, so does the sort itself, and kj_solve reports that.
  return sort(nullptr, bytes, nullptr, nullptr, n, nullptr) == cudaSuccess
             ? scratch_offset(n) + bytes
             : scratch_offset(n);
}

kj_status kj_solve(const kj_call* call) {
  const int64_t n = kj_elements(call->inputs);
  if (n == 0) return KJ_OK;
  const cudaStream_t stream = kj::stream(call);
  auto* workspace = static_cast<char*>(call->workspace);
  auto* scaling = reinterpret_cast<Scaling*>(workspace);
  auto* sorted = reinterpret_cast<float*>(workspace + kSortedOffset);
  size_t bytes = call->workspace_bytes - scratch_offset(n);
  const cudaError_t error =
      sort(workspace + scratch_offset(n), bytes, kj::input(call), sorted, n, stream);
  if (error != cudaSuccess) return kj::cuda_status(call, error);

  find_scaling<<<1, 1, 0, stream>>>(sorted, n, static_cast<float>(call->params[0]), scaling);
  const auto blocks = static_cast<unsigned>((n + kThreads - 1) / kThreads);
  gate<<<blocks, kThreads, 0, stream>>>(kj::input(call), kj::output(call), n, scaling);
  return kj::cuda_status(call);
}
