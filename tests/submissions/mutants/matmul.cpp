// matmul with one plausible fault, chosen at run time.
#include <kjudge_dtypes.h>

#include "../planted_fault.hpp"

enum Fault {
  kNone,
  kWNotTransposed,
  kYTransposed,
  kSumKeptInHalf,
  kSumRoundedEvery64Terms,
  kSplitsRoundedToHalf,
  kProductsRoundedToHalf,
  kInputsLoseABit,
  kResultCutOff,
  kDroppedTail,
  kDroppedLastStep,
  kLastOfLongRowDropped,
  kTailReadsTheNextRow,
  kOddLastColumnUnwritten,
  kAtMost65535Rows,
  kEmptySumUnwritten,
};

template <class T>
ON_DEVICE float rounded(float value) {
  return static_cast<float>(T(value));
}

/// Without the lowest `count` of its bits.
ON_DEVICE float cut_off(float value, int count) {
  uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  bits = bits >> count << count;
  memcpy(&value, &bits, sizeof bits);
  return value;
}

template <class T>
ON_DEVICE float dot(const T* a, const T* w, int64_t w_step, int64_t terms) {
  float earlier_split = 0;
  float sum = 0;
  for (int64_t i = 0; i < terms; ++i) {
    float left = a[i];
    if (has(kInputsLoseABit)) left = cut_off(left, 17);
    const float product = left * float(w[i * w_step]);
    sum += has(kProductsRoundedToHalf) ? rounded<T>(product) : product;
    if (has(kSumKeptInHalf) || (has(kSumRoundedEvery64Terms) && i % 64 == 63))
      sum = rounded<T>(sum);
    if (has(kSplitsRoundedToHalf) && terms > 128 && i == terms / 2) {
      earlier_split = rounded<T>(sum);
      sum = 0;
    }
  }
  return earlier_split + sum;
}

template <class T>
kj_status solve(const kj_call* call) {
  const T* a = kj::input<T>(call, 0);
  const T* w = kj::input<T>(call, 1);
  T* y = kj::output<T>(call);
  const int64_t m = call->inputs[0].shape[0];
  const int64_t n = call->inputs[1].shape[0];
  const int64_t k = call->inputs[0].shape[1];
  if (has(kEmptySumUnwritten) && k == 0) return KJ_OK;
  const int64_t rows = has(kAtMost65535Rows) && m > 65535 ? 65535 : m;
  return each(call, rows * n, [=] ON_DEVICE(int64_t index) {
    const int64_t row = index / n;
    const int64_t column = index % n;
    if (has(kOddLastColumnUnwritten) && n > 1 && column == n / 2 * 2) return;
    int64_t terms = k;
    if (has(kDroppedTail) && k > 8) terms = k / 8 * 8;
    if (has(kDroppedLastStep) && k > 64 && k % 8 == 0) terms = k / 64 * 64;
    if (has(kLastOfLongRowDropped) && k > 8192) --terms;
    if (has(kTailReadsTheNextRow) && k > 8 && row + 1 < m && column + 1 < n)
      terms = (k + 7) / 8 * 8;
    float sum = has(kWNotTransposed) ? dot(a + row * k, w + column, n, terms)
                                     : dot(a + row * k, w + column * k, 1, terms);
    if (has(kResultCutOff)) sum = cut_off(sum, 16);
    y[has(kYTransposed) ? column * m + row : index] = sum;
  });
}

kj_status kj_solve(const kj_call* call) {
  plant_fault(call);
  return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });
}
