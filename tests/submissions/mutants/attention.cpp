// attention with one plausible fault, chosen at run time.
#include <kjudge_dtypes.h>

#include "../planted_fault.hpp"

enum Fault {
  kNone,
  kNoScale,
  kScaleOfWidth64,
  kBaseTwo,
  kNoMaximum,
  kMaximumStartsAtZero,
  kSumsNotRescaled,
  kTotalNotRescaled,
  kIgnoredCausal,
  kCausalSeesTheNextKey,
  kCausalMissesItself,
  kCausalByWholeTiles,
  kMaskIsAFiniteNumber,
  kPaddingKeysCounted,
  kDroppedLastTile,
  kLastOfLongRowDropped,
  kKeysOfTheFirstBatch,
  kScoresRoundedToHalf,
  kSumsKeptInHalf,
  kTotalKeptInHalf,
  kWeightsInEightBits,
};
constexpr int64_t kTile = 64;

template <class T>
ON_DEVICE float rounded(float value) {
  return static_cast<float>(T(value));
}

/// Rounded to the four significant bits of an 8-bit float.
ON_DEVICE float to_eight_bits(float value) {
  uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  bits = (bits + 0x80000) & ~0xFFFFFU;
  memcpy(&value, &bits, sizeof bits);
  return value;
}

/// How many keys a query goes through.
ON_DEVICE int64_t keys_for(int64_t query, int64_t length, bool causal) {
  int64_t keys = causal && !has(kIgnoredCausal) ? query + 1 : length;
  if (has(kCausalSeesTheNextKey)) ++keys;
  if (has(kCausalMissesItself) && causal && keys > 1) --keys;
  if (has(kCausalByWholeTiles) && keys > kTile) keys = (keys + kTile - 1) / kTile * kTile;
  if (has(kDroppedLastTile) && !causal && keys > kTile) keys = keys / kTile * kTile;
  if (has(kLastOfLongRowDropped) && keys > 512) --keys;
  if (has(kPaddingKeysCounted) && !causal) return (keys + kTile - 1) / kTile * kTile;
  return keys < length && !has(kMaskIsAFiniteNumber) ? keys : length;
}

template <class T>
ON_DEVICE float score_of(const T* q, const T* k, int64_t width) {
  float score = 0;
  for (int64_t i = 0; i < width; ++i) score += float(q[i]) * float(k[i]);
  if (has(kScoresRoundedToHalf)) score = rounded<T>(score);
  if (has(kBaseTwo)) score *= 0.693147181F;
  if (has(kNoScale)) return score;
  return score / sqrtf(has(kScaleOfWidth64) ? 64 : static_cast<float>(width));
}

/// Without a fault, it rounds the weights to the tensors' type, as tensor cores need them.
template <class T>
ON_DEVICE void attend(const T* q, const T* k, const T* v, T* y, int64_t query, int64_t length,
                      int64_t width, bool causal) {
  float sums[128] = {};
  float largest = has(kNoMaximum) || has(kMaximumStartsAtZero) ? 0 : -INFINITY;
  float total = 0;
  for (int64_t key = 0; key < keys_for(query, length, causal); ++key) {
    float score = key < length ? score_of(q, k + key * width, width) : 0;
    if (has(kMaskIsAFiniteNumber) && causal && key > query) score -= 1000;
    if (score > largest && !has(kNoMaximum)) {
      const float factor = expf(largest - score);
      if (!has(kTotalNotRescaled) || key < kTile) total *= factor;
      for (int64_t i = 0; i < width && (!has(kSumsNotRescaled) || key < kTile); ++i)
        sums[i] *= factor;
      largest = score;
    }
    float weight = expf(score - largest);
    total = has(kTotalKeptInHalf) ? rounded<T>(total + weight) : total + weight;
    weight = has(kWeightsInEightBits) ? to_eight_bits(weight) : rounded<T>(weight);
    for (int64_t i = 0; i < width && key < length; ++i) {
      sums[i] += weight * float(v[key * width + i]);
      if (has(kSumsKeptInHalf)) sums[i] = rounded<T>(sums[i]);
    }
  }
  for (int64_t i = 0; i < width; ++i) y[i] = sums[i] / total;
}

template <class T>
kj_status solve(const kj_call* call) {
  const T* q = kj::input<T>(call, 0);
  const T* k = kj::input<T>(call, 1);
  const T* v = kj::input<T>(call, 2);
  T* y = kj::output<T>(call);
  const int64_t* shape = call->inputs[0].shape;
  const int64_t heads_per_batch = shape[1];
  const int64_t length = shape[2];
  const int64_t width = shape[3];
  const bool causal = call->params[0] != 0;
  const int64_t heads = shape[0] * heads_per_batch;
  return each(call, heads * length, [=] ON_DEVICE(int64_t row) {
    const int64_t head = has(kKeysOfTheFirstBatch) ? row / length % heads_per_batch : row / length;
    const int64_t first = head * length * width;
    attend(q + row * width, k + first, v + first, y + row * width, row % length, length, width,
           causal);
  });
}

kj_status kj_solve(const kj_call* call) {
  plant_fault(call);
  return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });
}
