// The plain way: one thread per column, which it reads three times.
#include <kjudge_dtypes.h>

namespace {

constexpr int kThreads = 256;
/// A float32 sum of millions of terms stops growing, so long columns are summed in runs.
constexpr int64_t kRun = 1024;

template <class T>
__global__ void softmax2d(const T* x, T* y, int64_t columns, int64_t channels, int64_t plane) {
  const int64_t column = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (column >= columns) return;
  const int64_t top = column / plane * channels * plane + column % plane;
  const auto at = [&](int64_t c) -> float { return x[top + c * plane]; };

  float largest = -INFINITY;
  for (int64_t c = 0; c < channels; ++c) largest = fmaxf(largest, at(c));
  double total = 0;
  for (int64_t first = 0; first < channels; first += kRun) {
    const int64_t end = min(first + kRun, channels);
    float run = 0;
    for (int64_t c = first; c < end; ++c) run += expf(at(c) - largest);
    total += run;
  }
  const auto sum = static_cast<float>(total);
  for (int64_t c = 0; c < channels; ++c) y[top + c * plane] = expf(at(c) - largest) / sum;
}

template <class T>
kj_status solve(const kj_call* call) {
  if (kj_elements(call->inputs) == 0) return KJ_OK;
  const int64_t* shape = call->inputs[0].shape;
  const int64_t plane = shape[2] * shape[3];
  const int64_t columns = shape[0] * plane;
  const auto blocks = static_cast<unsigned>((columns + kThreads - 1) / kThreads);
  softmax2d<<<blocks, kThreads, 0, kj::stream(call)>>>(kj::input<T>(call), kj::output<T>(call),
                                                       columns, shape[1], plane);
  return kj::cuda_status(call);
}

}  // namespace

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });
}
