// prefix_sum with one plausible fault, chosen at run time.
#include "../planted_fault.hpp"

enum Fault {
  kNone,
  kExclusive,
  kRowsRunOn,
  kShortRowsRunOn,
  kNoCarry,
  kCarryOfOneTile,
  kCarryOf32Tiles,
  kLastOfTileNotCarried,
  kHalfPrecisionCarry,
  kDroppedTail,
  kNanSkipped,
  kAtMost65535Rows,
  kHalfPrecisionInputs,
  kHalfPrecision,
};
constexpr int64_t kTile = 4096;

ON_DEVICE double value_at(const float* x, int64_t i) {
  if (has(kNanSkipped) && x[i] != x[i]) return 0;
  return has(kHalfPrecisionInputs) ? to_half(x[i]) : x[i];
}

/// The carry into the tile at `start`, given the last tile's carry and its own sum.
ON_DEVICE double next_carry(const float* x, int64_t start, double carry, double sum) {
  if (has(kNoCarry)) return 0;
  if (has(kCarryOfOneTile)) return sum;
  if (has(kCarryOf32Tiles) && start % (33 * kTile) == 0) return sum;
  if (has(kLastOfTileNotCarried)) return carry + sum - x[start - 1];
  if (has(kHalfPrecisionCarry)) return to_half(static_cast<float>(carry + sum));
  return carry + sum;
}

kj_status kj_solve(const kj_call* call) {
  plant_fault(call);
  const float* all_x = kj::input(call);
  float* all_y = kj::output(call);
  int64_t rows = call->inputs[0].shape[0];
  int64_t width = call->inputs[0].shape[1];
  if (has(kRowsRunOn) || (has(kShortRowsRunOn) && width < 4)) {
    width *= rows;
    rows = 1;
  }
  if (has(kAtMost65535Rows) && rows > 65535) rows = 65535;
  const int64_t covered = has(kDroppedTail) && width > 4 ? width / 4 * 4 : width;
  return each(call, rows, [=] ON_DEVICE(int64_t row) {
    const float* x = all_x + row * width;
    double carry = 0;
    double sum = 0;
    for (int64_t i = 0; i < width; ++i) {
      if (i > 0 && i % kTile == 0) {
        carry = next_carry(x, i, carry, sum);
        sum = 0;
      }
      const double before = sum;
      if (i < covered) sum += value_at(x, i);
      const auto y = static_cast<float>(carry + (has(kExclusive) ? before : sum));
      all_y[row * width + i] = has(kHalfPrecision) ? to_half(y) : y;
    }
  });
}
