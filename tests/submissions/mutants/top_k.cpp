// top_k with one plausible fault, chosen at run time.
#include "../planted_fault.hpp"

enum Fault {
  kNone,
  kSmallest,
  kBySize,
  kLaterOfEqualsFirst,
  kLaterOfEqualsInLongRows,
  kEqualsDropped,
  kNegativeZeroBelowZero,
  kBitsAsIntegers,
  kStartsFromZero,
  kInfinityAsPadding,
  kHalfPrecisionKeys,
  kOnePerGroup,
  kFlatIndices,
  kSixteenBitIndices,
  kUnsortedBeyond32,
  kDroppedTail,
  kLastOfLongRowDropped,
  kAtMost65535Rows,
};

ON_DEVICE double key_of(float value) {
  int32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  if (has(kSmallest)) return -value;
  if (has(kBySize)) return fabsf(value);
  if (has(kNegativeZeroBelowZero) && bits == INT32_MIN) return -1e-300;
  if (has(kBitsAsIntegers)) return value == 0 ? 0 : bits;
  return has(kHalfPrecisionKeys) ? to_half(value) : value;
}

/// Whether a faulty kernel never looks at x[i], given the `count` elements that it has kept.
ON_DEVICE bool overlooked(const float* x, int64_t width, int64_t i, const int64_t* kept,
                          int64_t count) {
  if (has(kStartsFromZero)) return x[i] < 0;
  if (has(kInfinityAsPadding)) return x[i] == -INFINITY;
  if (has(kDroppedTail)) return width > 32 && i >= width / 4 * 4;
  if (has(kLastOfLongRowDropped)) return width > 8192 && i == width - 1;
  if (has(kOnePerGroup)) return width > 8192 && i % 2 == 1 && x[i] <= x[i - 1];
  for (int64_t rank = 0; has(kEqualsDropped) && rank < count; ++rank) {
    if (x[kept[rank]] == x[i]) return true;
  }
  return false;
}

/// An insertion sort that keeps the first k.
ON_DEVICE void keep_best(const float* x, int64_t width, int64_t k, int64_t* kept) {
  const bool later_wins =
      has(kLaterOfEqualsFirst) || (has(kLaterOfEqualsInLongRows) && width > 8192);
  for (int64_t rank = 0; rank < k; ++rank) kept[rank] = 0;
  int64_t count = 0;
  for (int64_t i = 0; i < width; ++i) {
    if (overlooked(x, width, i, kept, count)) continue;
    int64_t rank = count;
    for (; rank > 0; --rank) {
      const double rival = key_of(x[kept[rank - 1]]);
      if (later_wins ? key_of(x[i]) < rival : key_of(x[i]) <= rival) break;
      if (rank < k) kept[rank] = kept[rank - 1];
    }
    if (rank < k) kept[rank] = i;
    if (count < k) ++count;
  }
}

kj_status kj_solve(const kj_call* call) {
  plant_fault(call);
  const float* x = kj::input(call);
  float* values = kj::output(call, 0);
  auto* indices = kj::output<int64_t>(call, 1);
  int64_t rows = call->inputs[0].shape[0];
  const int64_t width = call->inputs[0].shape[1];
  const auto k = static_cast<int64_t>(call->params[0]);
  if (has(kAtMost65535Rows) && rows > 65535) rows = 65535;
  return each(call, rows, [=] ON_DEVICE(int64_t row) {
    int64_t* kept = indices + row * k;
    keep_best(x + row * width, width, k, kept);
    if (has(kUnsortedBeyond32) && k > 32) {
      const int64_t last = kept[k - 1];
      kept[k - 1] = kept[k - 2];
      kept[k - 2] = last;
    }
    for (int64_t rank = 0; rank < k; ++rank) {
      values[row * k + rank] = x[row * width + kept[rank]];
      if (has(kFlatIndices)) kept[rank] += row * width;
      if (has(kSixteenBitIndices)) kept[rank] &= 0xFFFF;
    }
  });
}
