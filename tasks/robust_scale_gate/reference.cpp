// y = (x - median) / (Q3 - Q1 + eps) * sigmoid(x).
//
// With s sorted, quartile k is the mean of s[kn/4 - 1] and s[kn/4] where 4 divides kn, and else
// s[floor(kn/4)]. One NaN makes every output NaN.
#include <kjudge_reference.h>

#ifdef __CUDACC__
#include <cub/device/device_radix_sort.cuh>
#endif

using namespace kjudge;
using namespace kjudge::reference;

namespace {

/// The workspace opens with Q1, the median and Q3, padded to keep what follows aligned.
constexpr size_t kHeaderBytes = 256;

KJ_PORTABLE int64_t upper_rank(int64_t n, int64_t k) { return k * n / 4; }
KJ_PORTABLE int64_t lower_rank(int64_t n, int64_t k) { return (k * n - 1) / 4; }

size_t ordered_bytes(int64_t n) { return static_cast<size_t>(divide_up(n, 64)) * 256; }

// put_in_order leaves the quartiles' ranks as a sort would, and a NaN at one end if there is any.
// It returns where they are.
#ifdef __CUDACC__
size_t sort_bytes(int64_t n) {
  size_t bytes = 0;
  cub::DoubleBuffer<float> keys;
  check(cub::DeviceRadixSort::SortKeys(nullptr, bytes, keys, n));
  return ordered_bytes(n) + bytes;
}

const float* put_in_order(const kj_call* call, float* values, int64_t n) {
  const size_t stride = ordered_bytes(n) / sizeof(float);
  cub::DoubleBuffer<float> keys(values, values + stride);
  size_t bytes = sort_bytes(n) - ordered_bytes(n);
  check(
      cub::DeviceRadixSort::SortKeys(values + 2 * stride, bytes, keys, n, 0, 32, kj::stream(call)));
  return keys.Current();
}
#else
size_t sort_bytes(int64_t /*n*/) { return 0; }

const float* put_in_order(const kj_call* /*call*/, float* values, int64_t n) {
  if (std::any_of(values, values + n, [](float value) { return std::isnan(value); })) {
    values[0] = NAN;
    return values;
  }
  int64_t settled = 0;
  for (int64_t k = 1; k <= 3; ++k) {
    for (const int64_t rank : {lower_rank(n, k), upper_rank(n, k)}) {
      if (rank < settled) continue;
      std::nth_element(values + settled, values + rank, values + n);
      settled = rank + 1;
    }
  }
  return values;
}
#endif

}  // namespace

size_t kj_workspace_bytes(const kj_call* call) {
  const int64_t n = kj_elements(call->inputs);
  return kHeaderBytes + ordered_bytes(n) + sort_bytes(n);
}

void kj_reference_prepare(const kj_call* call) {
  const int64_t n = kj_elements(call->inputs);
  if (n == 0) return;
  const Values input = input_values(call);
  auto* values = reinterpret_cast<float*>(static_cast<char*>(call->workspace) + kHeaderBytes);
  for_each(call, n, [=] KJ_PORTABLE(int64_t i) { values[i] = static_cast<float>(input.at(i)); });
  const float* s = put_in_order(call, values, n);
  auto* quartiles = static_cast<double*>(call->workspace);
  for_each(call, 3, [=] KJ_PORTABLE(int64_t i) {
    const bool has_nan = s[0] != s[0] || s[n - 1] != s[n - 1];
    const double sum = static_cast<double>(s[lower_rank(n, i + 1)]) + s[upper_rank(n, i + 1)];
    quartiles[i] = has_nan ? NAN : sum / 2;
  });
}

void kj_reference_expect(const kj_call* call, int32_t /*output*/, int64_t first, int64_t count,
                         Expected* expected) {
  const Values input = input_values(call);
  const auto* quartiles = static_cast<const double*>(call->workspace);
  const double eps = call->params[0];
  for_each(call, count, [=] KJ_PORTABLE(int64_t i) {
    const double x = input.at(first + i);
    const double median = quartiles[1];
    const double spread = quartiles[2] - quartiles[0] + eps;
    const double gate = 1 / (1 + exp(-x));
    const double scaled = (x - median) / spread;
    // Three differences cancel: x - median, Q3 - Q1, and a sigmoid written through tanh or as
    // 1 - sigmoid(-x). Each leaves the rounding of its terms.
    const double from_centre = 4 * (fabs(x) + fabs(median)) / spread * gate;
    const double from_spread = 2 * (fabs(quartiles[0]) + fabs(quartiles[2])) / spread;
    const double rounds = fabs(scaled) * (gate * (12 + from_spread) + 4) + from_centre;
    const double y = scaled * gate;
    const double bound = rounds * kRound + 2.01 * narrowing(input.dtype, y) + kFlush;
    expected[i] = spread == 0 ? Expected::undefined() : Expected{y, bound};
  });
}
