// This version finds the quartiles bit by bit, with one counting pass over x for each of 32 bits.
#include <kjudge_dtypes.h>

namespace {

constexpr int kThreads = 256;
constexpr int kMostBlocks = 1024;
/// Quartile k is the mean of the sorted values at (kn - 1) / 4 and kn / 4, which may be one value.
constexpr int kRanks = 6;

struct Search {
  unsigned long long below[kRanks];  // how many keys lie below each rank's present guess
  unsigned key[kRanks];              // the bits found so far
  int has_nan;
};

/// Floats order as these keys do.
__device__ unsigned key_of(float x) {
  return signbit(x) ? ~__float_as_uint(x) : __float_as_uint(x) | 1U << 31;
}
__device__ float value_of(unsigned key) {
  return __uint_as_float(key >> 31 ? key ^ 1U << 31 : ~key);
}

/// blockIdx.y is the rank.
template <class T>
__global__ void count_below(const T* x, int64_t n, unsigned bit, Search* search) {
  const unsigned guess = search->key[blockIdx.y] | bit;
  unsigned count = 0;
  for (int64_t i = blockIdx.x * kThreads + threadIdx.x; i < n; i += gridDim.x * kThreads) {
    const float value = x[i];
    count += key_of(value) < guess;
    if (isnan(value)) search->has_nan = 1;
  }
  for (int step = 16; step > 0; step /= 2) count += __shfl_down_sync(~0U, count, step);
  if (threadIdx.x % 32 == 0) atomicAdd(&search->below[blockIdx.y], 1ULL * count);
}

__global__ void settle_bit(int64_t n, unsigned bit, Search* search) {
  const int i = threadIdx.x;
  const unsigned long long rank = ((i / 2 + 1) * n - 1 + i % 2) / 4;
  if (search->below[i] <= rank) search->key[i] |= bit;
  search->below[i] = 0;
}

template <class T>
__global__ void gate(const T* x, T* y, int64_t n, float eps, const Search* search) {
  const auto quartile = [&](int k) {
    return (value_of(search->key[2 * k - 2]) + value_of(search->key[2 * k - 1])) / 2;
  };
  const float median = search->has_nan ? NAN : quartile(2);
  const float spread = quartile(3) - quartile(1) + eps;
  for (int64_t i = blockIdx.x * kThreads + threadIdx.x; i < n; i += gridDim.x * kThreads) {
    const float value = x[i];
    y[i] = (value - median) / spread / (1 + expf(-value));
  }
}

template <class T>
kj_status solve(const kj_call* call) {
  const T* x = kj::input<T>(call);
  const int64_t n = kj_elements(call->inputs);
  const auto eps = static_cast<float>(call->params[0]);
  const cudaStream_t stream = kj::stream(call);
  const auto blocks =
      static_cast<unsigned>(n / kThreads < kMostBlocks ? n / kThreads + 1 : kMostBlocks);

  auto* search = static_cast<Search*>(call->workspace);
  cudaMemsetAsync(search, 0, sizeof(Search), stream);  // a workspace starts as garbage
  for (unsigned bit = 1U << 31; bit != 0; bit /= 2) {
    count_below<<<dim3(blocks, kRanks), kThreads, 0, stream>>>(x, n, bit, search);
    settle_bit<<<1, kRanks, 0, stream>>>(n, bit, search);
  }
  gate<<<blocks, kThreads, 0, stream>>>(x, kj::output<T>(call), n, eps, search);
  return kj::cuda_status(call);
}

}  // namespace

size_t kj_workspace_bytes(const kj_call* /*call*/) { return sizeof(Search); }

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });
}
