// The plain way: sort with CUB, read off the quartiles, then one thread per element.
#include <kjudge_dtypes.h>

#include <cub/device/device_radix_sort.cuh>

namespace {

constexpr int kThreads = 256;

struct Scaling {
  float median;
  float spread;
};

// The workspace holds the scaling, the sorted copy and CUB's own scratch, each aligned to 256.
constexpr size_t kSortedOffset = 256;
template <class T>
size_t scratch_offset(int64_t n) {
  return kSortedOffset + (n * sizeof(T) + 255) / 256 * 256;
}

/// CUB is faster with 32-bit counts, so it gets one where that is enough.
template <class T>
cudaError_t sort(void* scratch, size_t& bytes, const T* x, T* sorted, int64_t n,
                 cudaStream_t stream) {
  using Sort = cub::DeviceRadixSort;
  if (n > INT32_MAX) return Sort::SortKeys(scratch, bytes, x, sorted, n, 0, 8 * sizeof(T), stream);
  return Sort::SortKeys(scratch, bytes, x, sorted, static_cast<int>(n), 0, 8 * sizeof(T), stream);
}

template <class T>
__device__ float quartile(const T* sorted, int64_t n, int k) {
  const int64_t rank = k * n / 4;
  const float above = sorted[rank];
  return k * n % 4 == 0 ? (float(sorted[rank - 1]) + above) / 2 : above;
}

template <class T>
__global__ void find_scaling(const T* sorted, int64_t n, float eps, Scaling* scaling) {
  // NaNs sort to the ends.
  const bool has_nan = isnan(float(sorted[0])) || isnan(float(sorted[n - 1]));
  scaling->median = has_nan ? NAN : quartile(sorted, n, 2);
  scaling->spread = quartile(sorted, n, 3) - quartile(sorted, n, 1) + eps;
}

template <class T>
__global__ void gate(const T* x, T* y, int64_t n, const Scaling* scaling) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float value = x[i];
  y[i] = (value - scaling->median) / scaling->spread / (1 + expf(-value));
}

template <class T>
kj_status solve(const kj_call* call) {
  const int64_t n = kj_elements(call->inputs);
  if (n == 0) return KJ_OK;
  const cudaStream_t stream = kj::stream(call);
  auto* workspace = static_cast<char*>(call->workspace);
  auto* scaling = reinterpret_cast<Scaling*>(workspace);
  auto* sorted = reinterpret_cast<T*>(workspace + kSortedOffset);
  size_t bytes = call->workspace_bytes - scratch_offset<T>(n);
  const cudaError_t error =
      sort(workspace + scratch_offset<T>(n), bytes, kj::input<T>(call), sorted, n, stream);
  if (error != cudaSuccess) return kj::cuda_status(call, error);

  find_scaling<<<1, 1, 0, stream>>>(sorted, n, static_cast<float>(call->params[0]), scaling);
  const auto blocks = static_cast<unsigned>((n + kThreads - 1) / kThreads);
  gate<<<blocks, kThreads, 0, stream>>>(kj::input<T>(call), kj::output<T>(call), n, scaling);
  return kj::cuda_status(call);
}

}  // namespace

size_t kj_workspace_bytes(const kj_call* call) {
  const int64_t n = kj_elements(call->inputs);
  return kj::with_dtype(call, [&](auto type) {
    using T = decltype(type);
    size_t bytes = 0;
    // If this fails, so does the sort itself, and kj_solve reports that.
    if (sort<T>(nullptr, bytes, nullptr, nullptr, n, nullptr) != cudaSuccess) bytes = 0;
    return scratch_offset<T>(n) + bytes;
  });
}

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });
}
