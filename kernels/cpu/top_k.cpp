// values and indices = the k largest elements of each row of x, largest first, and of equal values
// the one with the lower index first.
//
// Threads take whole rows. Each keeps the k best so far in a heap, and most elements cost only one
// comparison with the worst of those.
#include <kjudge_dtypes.h>

#include <array>

#include "cpu/rows.hpp"

namespace kjudge::kernels {
namespace {

constexpr size_t kMostK = 1024;

struct Element {
  float value;
  int64_t index;
};

template <class T>
void keep_best(const T* x, int64_t width, int64_t k, T* values, int64_t* indices) {
  const auto beats = [](const Element& a, const Element& b) {
    return a.value > b.value || (a.value == b.value && a.index < b.index);
  };
  std::array<Element, kMostK> room;
  Element* best = room.data();
  for (int64_t i = 0; i < k; ++i) best[i] = {x[i], i};
  std::make_heap(best, best + k, beats);  // with the worst on top
  for (int64_t i = k; i < width; ++i) {
    if (x[i] <= best->value) continue;
    std::pop_heap(best, best + k, beats);
    best[k - 1] = {x[i], i};
    std::push_heap(best, best + k, beats);
  }
  std::sort_heap(best, best + k, beats);
  for (int64_t rank = 0; rank < k; ++rank) {
    values[rank] = x[best[rank].index];
    indices[rank] = best[rank].index;
  }
}

template <class T>
kj_status solve(const kj_call* call) {
  const int64_t width = call->inputs[0].shape[1];
  const auto k = static_cast<int64_t>(call->params[0]);
  in_batches_of_rows(call->inputs[0].shape[0], width, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      keep_best(kj::input<T>(call) + row * width, width, k, kj::output<T>(call, 0) + row * k,
                kj::output<int64_t>(call, 1) + row * k);
    }
  });
  return KJ_OK;
}

}  // namespace
}  // namespace kjudge::kernels

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call,
                        [&](auto type) { return kjudge::kernels::solve<decltype(type)>(call); });
}
