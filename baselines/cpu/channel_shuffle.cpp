// The plain way: element by element on one thread.
#include <kjudge_dtypes.h>

namespace {

template <class T>
kj_status solve(const kj_call* call) {
  if (kj_elements(call->inputs) == 0) return KJ_OK;
  const T* x = kj::input<T>(call);
  T* y = kj::output<T>(call);
  const int64_t* shape = call->inputs[0].shape;
  const int64_t channels = shape[1];
  const int64_t plane = shape[2] * shape[3];
  const auto groups = static_cast<int64_t>(call->params[0]);
  for (int64_t image = 0; image < shape[0]; ++image) {
    for (int64_t to = 0; to < channels; ++to) {
      const int64_t from = to % groups * (channels / groups) + to / groups;
      for (int64_t i = 0; i < plane; ++i) {
        y[(image * channels + to) * plane + i] = x[(image * channels + from) * plane + i];
      }
    }
  }
  return KJ_OK;
}

}  // namespace

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });
}
