// The comparison of an output with its reference, one element at a time, for both devices.
#pragma once

#include <kjudge_expected.h>
#include <kjudge_values.h>

namespace kjudge {

/// A run of output elements and what is expected of them. Pointers are to device memory.
struct Comparison {
  const void* output = nullptr;  ///< the whole tensor
  kj_dtype dtype = KJ_FLOAT32;
  int64_t first = 0;
  int64_t count = 0;
  const Expected* expected = nullptr;  ///< expected[0] belongs to element `first`
  Tolerance tolerance;
  uint64_t poison_bits = 0;  ///< what an element holds if it was never written
  int64_t row_length = 1;    ///< the last dimension
};

/// What a comparison found. Tallies of parts merge, in any order, into the tally of the whole.
struct Tally {
  int64_t compared = 0;
  int64_t undefined = 0;
  int64_t out_of_range = 0;  ///< the right value is finite, but too large for the dtype
  int64_t not_close = 0;     ///< by the contest's torch.allclose(reference, output, rtol=1e-3)
  // Over the elements where both values are finite:
  double max_error = 0;
  double error_sum = 0;
  double max_share_of_bound = 0;
  // Over the wrong elements:
  double max_relative_error = 0;  ///< as a share of the right value's size
  int64_t wrong = 0;
  int64_t unwritten = 0;
  int64_t not_finite = 0;  ///< NaN or infinite where a number was expected
  int64_t lost_nan = 0;    ///< a number where NaN was expected
  int64_t zero = 0;
  int64_t first_wrong = INT64_MAX;
  int64_t last_wrong = -1;
  int64_t lowest_column = INT64_MAX;

  KJ_PORTABLE void merge(const Tally& other) {
    compared += other.compared;
    undefined += other.undefined;
    out_of_range += other.out_of_range;
    not_close += other.not_close;
    max_error = fmax(max_error, other.max_error);
    error_sum += other.error_sum;
    max_share_of_bound = fmax(max_share_of_bound, other.max_share_of_bound);
    max_relative_error = fmax(max_relative_error, other.max_relative_error);
    wrong += other.wrong;
    unwritten += other.unwritten;
    not_finite += other.not_finite;
    lost_nan += other.lost_nan;
    zero += other.zero;
    if (other.first_wrong < first_wrong) first_wrong = other.first_wrong;
    if (other.last_wrong > last_wrong) last_wrong = other.last_wrong;
    if (other.lowest_column < lowest_column) lowest_column = other.lowest_column;
  }
};

KJ_PORTABLE inline bool is_finite(double value) { return fabs(value) <= DBL_MAX; }

/// The expected number and the bound in force; the bound is 0 where bits must match.
KJ_PORTABLE inline Expected resolve(Expected expected, kj_dtype dtype, const Tolerance& tolerance) {
  if (expected.bound == Expected::kExactBits) {
    expected = {value_of(reinterpret_bits<uint64_t>(expected.value), dtype), 0};
  }
  return {expected.value, tolerance.scale * expected.bound + tolerance.atol +
                              tolerance.rtol * fabs(expected.value)};
}

KJ_PORTABLE inline bool within_bound(double got, Expected expected, kj_dtype dtype) {
  if (expected.value != expected.value) return got != got;
  if (!is_finite(expected.value)) return got == expected.value;
  // Written so that a NaN in `got` or in the bound fails.
  if (fabs(got - expected.value) <= expected.bound) return true;
  const bool may_overflow = fabs(expected.value) + expected.bound > dtype_max(dtype);
  return may_overflow && got == copysign(static_cast<double>(INFINITY), expected.value);
}

/// Adds element `first + offset` to the tally.
KJ_PORTABLE inline void compare_element(const Comparison& job, int64_t offset, Tally& tally) {
  const int64_t index = job.first + offset;
  const Expected stated = job.expected[offset];
  ++tally.compared;
  if (stated.bound == Expected::kUndefined) {
    ++tally.undefined;
    return;
  }
  const uint64_t bits = load_bits(job.output, job.dtype, index);
  const bool exact = stated.bound == Expected::kExactBits;
  const double got = value_of(bits, job.dtype);
  const Expected expected = resolve(stated, job.dtype, job.tolerance);
  if (is_finite(expected.value) && fabs(expected.value) > dtype_max(job.dtype))
    ++tally.out_of_range;
  const bool close = got == expected.value ||
                     (is_finite(got) && fabs(got - expected.value) <= 1e-8 + 1e-3 * fabs(got));
  tally.not_close += close ? 0 : 1;
  if (exact && bits == reinterpret_bits<uint64_t>(stated.value)) return;

  const double error = fabs(got - expected.value);
  if (is_finite(error)) {
    tally.error_sum += error;
    if (error > tally.max_error) tally.max_error = error;
    if (error > tally.max_share_of_bound * expected.bound && expected.bound > 0) {
      tally.max_share_of_bound = error / expected.bound;
    }
  }
  // One of the poisons is a NaN, which must not pass for a NaN that the kernel wrote.
  const bool unwritten = bits == job.poison_bits;
  const bool by_value = !exact || job.tolerance.atol > 0 || job.tolerance.rtol > 0;
  if (by_value && within_bound(got, expected, job.dtype) && !(unwritten && got != got)) return;

  ++tally.wrong;
  // Near zero, an element's size says less of its terms' sizes than its bound does.
  const double size = fmax(fabs(expected.value), expected.bound * 0x1p10);
  if (error > tally.max_relative_error * size && size > 0) tally.max_relative_error = error / size;
  if (unwritten) {
    ++tally.unwritten;
  } else if (!is_finite(got) && is_finite(expected.value)) {
    ++tally.not_finite;
  } else if (expected.value != expected.value && got == got) {
    ++tally.lost_nan;
  } else if (got == 0) {
    ++tally.zero;
  }
  const int64_t column = index % job.row_length;
  if (index < tally.first_wrong) tally.first_wrong = index;
  if (index > tally.last_wrong) tally.last_wrong = index;
  if (column < tally.lowest_column) tally.lowest_column = column;
}

}  // namespace kjudge
