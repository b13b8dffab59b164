// y = the inclusive sum along each row of x.
//
// Threads take whole rows. A row is scanned in short groups, each from zero, so that only one
// addition per group has to wait for the group before.
#include <kjudge_dtypes.h>

#include "cpu/rows.hpp"

namespace kjudge::kernels {
namespace {

constexpr int64_t kGroup = 8;

template <class T>
void scan(const T* x, T* y, int64_t width) {
  double before = 0;  // a float32 sum of millions of terms drifts
  const auto scan_group = [&](int64_t first, int64_t count) {
    const auto carry = static_cast<float>(before);
    float sum = 0;
    for (int64_t i = 0; i < count; ++i) {
      sum += x[first + i];
      y[first + i] = carry + sum;
    }
    before += sum;
  };
  const int64_t whole = width / kGroup * kGroup;
  for (int64_t first = 0; first < whole; first += kGroup) scan_group(first, kGroup);
  scan_group(whole, width - whole);
}

template <class T>
kj_status solve(const kj_call* call) {
  const int64_t width = call->inputs[0].shape[1];
  in_batches_of_rows(call->inputs[0].shape[0], width, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row)
      scan(kj::input<T>(call) + row * width, kj::output<T>(call) + row * width, width);
  });
  return KJ_OK;
}

}  // namespace
}  // namespace kjudge::kernels

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call,
                        [&](auto type) { return kjudge::kernels::solve<decltype(type)>(call); });
}
