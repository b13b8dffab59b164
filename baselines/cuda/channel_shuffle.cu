// The plain way: one thread per output element.
#include <kjudge_dtypes.h>

namespace {

constexpr int kThreads = 256;

template <class T>
__global__ void channel_shuffle(const T* x, T* y, int64_t count, int64_t channels, int64_t plane,
                                int64_t groups) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const int64_t image = i / plane / channels;
  const int64_t to = i / plane % channels;
  const int64_t from = to % groups * (channels / groups) + to / groups;
  y[i] = x[(image * channels + from) * plane + i % plane];
}

template <class T>
kj_status solve(const kj_call* call) {
  const int64_t count = kj_elements(call->inputs);
  if (count == 0) return KJ_OK;
  const int64_t* shape = call->inputs[0].shape;
  const auto blocks = static_cast<unsigned>((count + kThreads - 1) / kThreads);
  channel_shuffle<<<blocks, kThreads, 0, kj::stream(call)>>>(
      kj::input<T>(call), kj::output<T>(call), count, shape[1], shape[2] * shape[3],
      static_cast<int64_t>(call->params[0]));
  return kj::cuda_status(call);
}

}  // namespace

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });
}
