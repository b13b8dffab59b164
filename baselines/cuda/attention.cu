// The plain way: a warp for each query, which goes through its keys one by one. Weights are
// relative to the largest score so far, so the sums are scaled down whenever that grows.
#include <kjudge_dtypes.h>

namespace {

constexpr int kWarp = 32;
constexpr int kWarpsPerBlock = 8;

/// A lane holds every 32nd of the D columns.
template <class T, int D>
__global__ void attention(const T* q, const T* k, const T* v, T* y, int64_t rows, int64_t length,
                          bool causal) {
  constexpr int kPerLane = D / kWarp;
  const int64_t row = int64_t{blockIdx.x} * kWarpsPerBlock + threadIdx.y;
  if (row >= rows) return;
  const int lane = threadIdx.x;
  const int64_t first = row / length * length;
  const int64_t end = causal ? row + 1 : first + length;

  float query[kPerLane];
  for (int i = 0; i < kPerLane; ++i) query[i] = q[row * D + i * kWarp + lane];
  float sums[kPerLane] = {};
  float largest = -INFINITY;
  float total = 0;
  for (int64_t key = first; key < end; ++key) {
    float score = 0;
    for (int i = 0; i < kPerLane; ++i) score += query[i] * float(k[key * D + i * kWarp + lane]);
    for (int step = 1; step < kWarp; step *= 2) score += __shfl_xor_sync(~0U, score, step);
    score *= rsqrtf(D);
    if (score > largest) {
      const float factor = expf(largest - score);
      for (int i = 0; i < kPerLane; ++i) sums[i] *= factor;
      total *= factor;
      largest = score;
    }
    const float weight = expf(score - largest);
    for (int i = 0; i < kPerLane; ++i) sums[i] += weight * float(v[key * D + i * kWarp + lane]);
    total += weight;
  }
  for (int i = 0; i < kPerLane; ++i) y[row * D + i * kWarp + lane] = sums[i] / total;
}

template <class T>
kj_status solve(const kj_call* call) {
  const int64_t* shape = call->inputs[0].shape;
  const int64_t rows = shape[0] * shape[1] * shape[2];
  if (rows == 0) return KJ_OK;
  const auto blocks = static_cast<unsigned>((rows + kWarpsPerBlock - 1) / kWarpsPerBlock);
  const auto kernel = shape[3] == 64 ? attention<T, 64> : attention<T, 128>;
  kernel<<<blocks, dim3(kWarp, kWarpsPerBlock), 0, kj::stream(call)>>>(
      kj::input<T>(call, 0), kj::input<T>(call, 1), kj::input<T>(call, 2), kj::output<T>(call),
      rows, shape[2], call->params[0] != 0);
  return kj::cuda_status(call);
}

}  // namespace

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });
}
