// pairwise_distance with one plausible fault, chosen by -DFAULT.
#include "../portable.hpp"

enum Fault {
  kNone,
  kDroppedEps,
  kIgnoredEps,
  kEpsUnderRoot,
  kEpsOutsideAbsolute,
  kSwappedOperands,
  kIgnoredP,
  kWholeP,
  kLargePAsInfinity,
  kIgnoredEpsUnlessEuclidean,
  kTailOfHugeRowDropped,
  kHalfPrecisionInputs,
  kNoAbsolute,
  kNoRoot,
  kExpandedSquare,
  kMaximumDropsNan,
  kDroppedTail,
  kLastOfLongRowDropped,
  kAtMost65535Rows,
  kHalfPrecision,
};
constexpr Fault kFault = FAULT;

ON_DEVICE double term(float a, float b, float p, float eps) {
  if (kFault == kHalfPrecisionInputs) a = to_half(a);
  float size = fabsf(kFault == kSwappedOperands ? b - a + eps : a - b + eps);
  if (kFault == kEpsUnderRoot) size = fabsf(a - b);
  if (kFault == kEpsOutsideAbsolute) size = fabsf(a - b) + eps;
  if (kFault == kNoAbsolute) size = a - b + eps;
  if (kFault == kHalfPrecision) size = to_half(size);
  if (kFault == kExpandedSquare && p == 2) return (a + eps) * (a + eps) - 2 * (a + eps) * b + b * b;
  if (p == 2) return size * size;
  return p == 1 || p == INFINITY ? size : powf(size, p);
}

ON_DEVICE float distance(const float* x1, const float* x2, int64_t width, float p, float eps) {
  double total = kFault == kEpsUnderRoot ? eps : 0;
  for (int64_t i = 0; i < width; ++i) {
    const double next = term(x1[i], x2[i], p, eps);
    if (p != INFINITY) {
      total += next;
    } else if (next > total || (next != next && kFault != kMaximumDropsNan)) {
      total = next;
    }
  }
  return static_cast<float>(p == INFINITY || kFault == kNoRoot ? total : pow(total, 1.0 / p));
}

kj_status kj_solve(const kj_call* call) {
  const float* x1 = kj::input(call, 0);
  const float* x2 = kj::input(call, 1);
  float* y = kj::output(call);
  int64_t rows = call->inputs[0].shape[0];
  const int64_t width = call->inputs[0].shape[1];
  auto p = static_cast<float>(kFault == kIgnoredP ? 2 : call->params[0]);
  auto eps = static_cast<float>(kFault == kIgnoredEps ? 1e-6 : call->params[1]);
  int64_t covered = kFault == kDroppedTail && width > 4 ? width / 4 * 4 : width;
  if (kFault == kLastOfLongRowDropped && width > 8192) --covered;
  if (kFault == kLargePAsInfinity && p > 3) p = INFINITY;
  if (kFault == kIgnoredEpsUnlessEuclidean && p != 2) eps = 1e-6F;
  if (kFault == kTailOfHugeRowDropped && width > 100000) covered -= 4;
  if (kFault == kWholeP) p = floorf(p);
  if (kFault == kDroppedEps) eps = 0;
  if (kFault == kAtMost65535Rows && rows > 65535) rows = 65535;
  return each(call, rows, [=] ON_DEVICE(int64_t row) {
    y[row] = distance(x1 + row * width, x2 + row * width, covered, p, eps);
  });
}
