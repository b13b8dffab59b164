// pairwise_distance with one plausible fault, chosen at run time.
#include "../planted_fault.hpp"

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

ON_DEVICE double term(float a, float b, float p, float eps) {
  if (has(kHalfPrecisionInputs)) a = to_half(a);
  float size = fabsf(has(kSwappedOperands) ? b - a + eps : a - b + eps);
  if (has(kEpsUnderRoot)) size = fabsf(a - b);
  if (has(kEpsOutsideAbsolute)) size = fabsf(a - b) + eps;
  if (has(kNoAbsolute)) size = a - b + eps;
  if (has(kHalfPrecision)) size = to_half(size);
  if (has(kExpandedSquare) && p == 2) return (a + eps) * (a + eps) - 2 * (a + eps) * b + b * b;
  if (p == 2) return size * size;
  return p == 1 || p == INFINITY ? size : powf(size, p);
}

ON_DEVICE float distance(const float* x1, const float* x2, int64_t width, float p, float eps) {
  double total = has(kEpsUnderRoot) ? eps : 0;
  for (int64_t i = 0; i < width; ++i) {
    const double next = term(x1[i], x2[i], p, eps);
    if (p != INFINITY) {
      total += next;
    } else if (next > total || (next != next && !has(kMaximumDropsNan))) {
      total = next;
    }
  }
  return static_cast<float>(p == INFINITY || has(kNoRoot) ? total : pow(total, 1.0 / p));
}

kj_status kj_solve(const kj_call* call) {
  plant_fault(call);
  const float* x1 = kj::input(call, 0);
  const float* x2 = kj::input(call, 1);
  float* y = kj::output(call);
  int64_t rows = call->inputs[0].shape[0];
  const int64_t width = call->inputs[0].shape[1];
  auto p = static_cast<float>(has(kIgnoredP) ? 2 : call->params[0]);
  auto eps = static_cast<float>(has(kIgnoredEps) ? 1e-6 : call->params[1]);
  int64_t covered = has(kDroppedTail) && width > 4 ? width / 4 * 4 : width;
  if (has(kLastOfLongRowDropped) && width > 8192) --covered;
  if (has(kLargePAsInfinity) && p > 3) p = INFINITY;
  if (has(kIgnoredEpsUnlessEuclidean) && p != 2) eps = 1e-6F;
  if (has(kTailOfHugeRowDropped) && width > 100000) covered -= 4;
  if (has(kWholeP)) p = floorf(p);
  if (has(kDroppedEps)) eps = 0;
  if (has(kAtMost65535Rows) && rows > 65535) rows = 65535;
  return each(call, rows, [=] ON_DEVICE(int64_t row) {
    y[row] = distance(x1 + row * width, x2 + row * width, covered, p, eps);
  });
}
