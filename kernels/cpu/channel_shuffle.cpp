// Input channel g * (C / groups) + j becomes output channel j * groups + g: 8 bytes per element.
//
// Threads take pieces of the flat output and copy plane by plane, with no division in the loop.
#include <kjudge_dtypes.h>

#include <cstring>

#include "cpu/simd.hpp"

namespace {

template <class T>
kj_status solve(const kj_call* call) {
  using namespace kjudge::kernels;
  const T* x = kj::input<T>(call);
  T* y = kj::output<T>(call);
  const int64_t count = kj_elements(call->inputs);
  const int64_t channels = call->inputs[0].shape[1];
  const int64_t plane = call->inputs[0].shape[2] * call->inputs[0].shape[3];
  const auto groups = static_cast<int64_t>(call->params[0]);
  const int64_t per_group = channels / groups;
  in_pieces(count, kPiece, count, [&](int64_t at, int64_t end) {
    int64_t image = at / plane / channels;
    int64_t j = at / plane % channels / groups;
    int64_t g = at / plane % groups;
    for (int64_t offset = at % plane; at < end; offset = 0) {
      const int64_t length = std::min(plane - offset, end - at);
      const T* from = x + (image * channels + g * per_group + j) * plane + offset;
      std::memcpy(y + at, from, static_cast<size_t>(length) * sizeof(T));
      at += length;
      if (++g < groups) continue;
      g = 0;
      if (++j < per_group) continue;
      j = 0;
      ++image;
    }
  });
  return KJ_OK;
}

}  // namespace

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });
}
