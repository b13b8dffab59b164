// cross_entropy with one plausible fault, chosen at run time.
#include "../planted_fault.hpp"

enum Fault {
  kNone,
  kNoMaximum,
  kMaximumFromZero,
  kMaximumOfFirstPart,
  kRunningMaximumFromInfinity,
  kLogOfProbability,
  kInfinityClamped,
  kIgnoredAsClassZero,
  kIgnoredByProduct,
  kClassZeroIgnored,
  kLastClassIgnored,
  kSixteenBitTarget,
  kPaddedWithZeros,
  kDroppedTail,
  kLastOfLongRowDropped,
  kNanSkipped,
  kAtMost65535Rows,
  kHalfPrecision,
};

ON_DEVICE float maximum_of(const float* logits, int64_t count) {
  if (has(kNoMaximum)) return 0;
  if (has(kMaximumOfFirstPart) && count > 1024) count = 1024;
  float largest = has(kMaximumFromZero) ? 0 : -INFINITY;
  for (int64_t i = 0; i < count; ++i) largest = fmaxf(largest, logits[i]);
  return largest;
}

ON_DEVICE float loss_of(const float* logits, int64_t count, int64_t target) {
  const float largest = maximum_of(logits, count);
  // A running maximum that starts at -inf takes exp(-inf + inf) for a first logit of -inf.
  double sum = has(kRunningMaximumFromInfinity) && logits[0] == -INFINITY ? NAN : 0;
  for (int64_t i = 0; i < count; ++i) {
    const float weight = expf(logits[i] - largest);
    if (has(kNanSkipped) && logits[i] != logits[i]) continue;
    sum += has(kHalfPrecision) ? to_half(weight) : weight;
  }
  if (has(kPaddedWithZeros) && count % 4 != 0)
    sum += static_cast<double>(-count & 3) * expf(-largest);
  const auto total = static_cast<float>(sum);
  if (has(kLogOfProbability)) return -logf(expf(logits[target] - largest) / total);
  const float loss = largest - logits[target] + logf(total);
  return has(kInfinityClamped) && loss == INFINITY ? 3e38F : loss;
}

kj_status kj_solve(const kj_call* call) {
  plant_fault(call);
  const float* logits = kj::input(call, 0);
  const auto* targets = kj::input<int64_t>(call, 1);
  float* losses = kj::output(call);
  int64_t rows = call->inputs[0].shape[0];
  const int64_t classes = call->inputs[0].shape[1];
  int64_t covered = has(kDroppedTail) && classes > 4 ? classes / 4 * 4 : classes;
  if (has(kLastOfLongRowDropped) && classes > 8192) --covered;
  if (has(kAtMost65535Rows) && rows > 65535) rows = 65535;
  return each(call, rows, [=] ON_DEVICE(int64_t row) {
    int64_t target = targets[row];
    bool ignored = target < 0 && !has(kIgnoredAsClassZero);
    if (has(kClassZeroIgnored) && target == 0) ignored = true;
    if (has(kLastClassIgnored) && target == classes - 1) ignored = true;
    if (target < 0) target = 0;
    if (has(kSixteenBitTarget)) target &= 0xFFFF;
    const float loss = loss_of(logits + row * classes, covered, target);
    losses[row] = ignored ? (has(kIgnoredByProduct) ? 0 * loss : 0) : loss;
  });
}
