#include <kjudge.h>
#include <kjudge_dtypes.h>

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call, [&](auto type) {
    using T = decltype(type);
    const auto group = static_cast<int64_t>(call->params[0]);
    for (int64_t i = 0; i < kj_elements(call->outputs); ++i) {
      float sum = 0;
      for (int64_t j = 0; j < group; ++j) sum += kj::input<T>(call)[i * group + j];
      kj::output<T>(call)[i] = sum * static_cast<float>(call->params[1]);
    }
    return KJ_OK;
  });
}
