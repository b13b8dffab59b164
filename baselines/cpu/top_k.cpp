// The plain way: a partial sort of each row's indices, on one thread.
#include <kjudge_dtypes.h>

#include <algorithm>
#include <numeric>
#include <vector>

namespace {

template <class T>
kj_status solve(const kj_call* call) {
  const int64_t rows = call->inputs[0].shape[0];
  const int64_t width = call->inputs[0].shape[1];
  const auto k = static_cast<int64_t>(call->params[0]);
  std::vector<int64_t> order(rows == 0 ? 0 : static_cast<size_t>(width));
  for (int64_t row = 0; row < rows; ++row) {
    const T* x = kj::input<T>(call) + row * width;
    std::iota(order.begin(), order.end(), int64_t{0});
    std::partial_sort(order.begin(), order.begin() + k, order.end(),
                      [x](int64_t a, int64_t b) { return x[a] > x[b] || (x[a] == x[b] && a < b); });
    for (int64_t rank = 0; rank < k; ++rank) {
      const int64_t index = order[static_cast<size_t>(rank)];
      kj::output<T>(call, 0)[row * k + rank] = x[index];
      kj::output<int64_t>(call, 1)[row * k + rank] = index;
    }
  }
  return KJ_OK;
}

}  // namespace

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });
}
