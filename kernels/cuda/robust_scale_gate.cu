// y = (x - median) / (Q3 - Q1 + eps) * sigmoid(x), with exact quartiles of the whole tensor.
//
// One cooperative launch selects the six values that the quartiles are means of, and then applies
// the gate. Each block keeps as much of its share as fits in shared memory, so a tensor that fits
// on the chip (about 25 MiB on an H100) moves the least possible, 8 bytes per element. What does
// not fit is read again for each digit and for the gate.
#include "cuda/pack.cuh"
#include "cuda/radix_select.cuh"
#include "cuda/robust_scale_gate_plan.hpp"

namespace kjudge::kernels {
namespace {

constexpr int kThreads = GatePlan::kThreads;
/// With one block per multiprocessor, this many 16-byte loads per thread keep memory busy.
constexpr int kLoads = 4;

using Floats = Pack<4>;

/// Calls use(index, pack) for this thread's packs in [begin, end).
template <class Use>
__device__ void stream_packs(const Floats* __restrict__ x, int64_t begin, int64_t end, Use use) {
  for (int64_t at = begin + threadIdx.x; at < end; at += kLoads * kThreads) {
    Floats packs[kLoads];
#pragma unroll
    for (int k = 0; k < kLoads; ++k) {
      if (at + k * kThreads < end) packs[k] = x[at + k * kThreads];
    }
#pragma unroll
    for (int k = 0; k < kLoads; ++k) {
      if (at + k * kThreads < end) use(at + k * kThreads, packs[k]);
    }
  }
}

__device__ uint4 keys_of(const Floats& pack) {
  return {key_of(pack.at[0]), key_of(pack.at[1]), key_of(pack.at[2]), key_of(pack.at[3])};
}

struct Gate {
  float median;
  float inverse_spread;

  __device__ float operator()(float x) const {
    // Beyond 2^126 the fast division gives 0, and the sigmoid is as good as 0 there.
    return (x - median) * inverse_spread * __fdividef(1, 1 + __expf(-x));
  }
  __device__ Floats operator()(float a, float b, float c, float d) const {
    return {{(*this)(a), (*this)(b), (*this)(c), (*this)(d)}};
  }
};

template <class Count>
__global__ void __launch_bounds__(kThreads, 1)
    select_and_gate(const float* __restrict__ x, float* __restrict__ y, int64_t n, GatePlan plan,
                    float eps, Count* histograms) {
  __shared__ RadixSelect<Count, kThreads> select;
  extern __shared__ uint4 cache[];  // a thread reads back only the keys that it stored itself

  const auto* x_packs = reinterpret_cast<const Floats*>(x);
  auto* y_packs = reinterpret_cast<Floats*>(y);
  const int64_t begin = min(blockIdx.x * plan.packs_per_block, n / 4);
  const int64_t end = min(begin + plan.packs_per_block, n / 4);
  const int cached = static_cast<int>(min(end - begin, int64_t{plan.cached_packs}));
  const int64_t leftover = n / 4 * 4 + threadIdx.x;  // the last n % 4 elements
  const bool has_leftover = blockIdx.x == 0 && leftover < n;

  // Quartile k is the mean of ranks floor((kn - 1) / 4) and floor(kn / 4), which may be one rank.
  const auto rank_of = [&](int i) { return ((i / 2 + 1) * n - 1 + i % 2) / 4; };
  select.run(histograms, rank_of, [&](auto first_visit, auto visit) {
    const auto visit_all = [&](uint4 keys) {
      visit(keys.x), visit(keys.y), visit(keys.z), visit(keys.w);
    };
    if constexpr (decltype(first_visit)::value) {
      stream_packs(x_packs, begin, begin + cached, [&](int64_t at, const Floats& pack) {
        visit_all(cache[at - begin] = keys_of(pack));
      });
    } else {
#pragma unroll 2
      for (int at = threadIdx.x; at < cached; at += kThreads) visit_all(cache[at]);
    }
    stream_packs(x_packs, begin + cached, end,
                 [&](int64_t, const Floats& pack) { visit_all(keys_of(pack)); });
    if (has_leftover) visit(key_of(x[leftover]));
  });

  const auto quartile = [&](int k) {
    return select.value(2 * k - 2) / 2 + select.value(2 * k - 1) / 2;
  };
  const Gate gate{select.all_finite() ? quartile(2) : NAN, 1 / (quartile(3) - quartile(1) + eps)};
  stream_packs(x_packs, begin + cached, end, [&](int64_t at, const Floats& pack) {
    y_packs[at] = gate(pack.at[0], pack.at[1], pack.at[2], pack.at[3]);
  });
#pragma unroll 2
  for (int at = threadIdx.x; at < cached; at += kThreads) {
    const uint4 keys = cache[at];
    y_packs[begin + at] =
        gate(value_of(keys.x), value_of(keys.y), value_of(keys.z), value_of(keys.w));
  }
  if (has_leftover) y[leftover] = gate(x[leftover]);
}

template <class Count>
cudaError_t launch(const kj_call* call, int64_t n) {
  const auto kernel = select_and_gate<Count>;
  int device = 0;
  int processors = 0;
  int shared_bytes = 0;
  cudaFuncAttributes attributes{};
  cudaError_t error = cudaGetDevice(&device);
  if (!error) error = cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device);
  if (!error)
    error = cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
  if (!error) error = cudaFuncGetAttributes(&attributes, kernel);
  const int spare_bytes = shared_bytes - static_cast<int>(attributes.sharedSizeBytes);
  if (!error)
    error = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, spare_bytes);
  if (error) return error;

  GatePlan plan = plan_gate(n, processors, spare_bytes);
  const float* x = kj::input(call);
  float* y = kj::output(call);
  auto eps = static_cast<float>(call->params[0]);
  void* histograms = call->workspace;
  void* arguments[] = {&x, &y, &n, &plan, &eps, &histograms};
  return cudaLaunchCooperativeKernel(kernel, plan.blocks, kThreads, arguments,
                                     plan.cached_packs * sizeof(uint4), kj::stream(call));
}

using WideCount = unsigned long long;

}  // namespace
}  // namespace kjudge::kernels

size_t kj_workspace_bytes(const kj_call* /*call*/) {
  using namespace kjudge::kernels;
  return RadixSelect<WideCount, kThreads>::kGlobalBins * sizeof(WideCount);
}

kj_status kj_solve(const kj_call* call) {
  using namespace kjudge::kernels;
  const int64_t n = kj_elements(call->inputs);
  if (n == 0) return KJ_OK;
  return kj::cuda_status(call,
                         fits_32_bits(n) ? launch<uint32_t>(call, n) : launch<WideCount>(call, n));
}
