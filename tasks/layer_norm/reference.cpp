// y = (x - mean) / sqrt(variance + eps) * weight + bias, with the biased variance of each row.
#include <kjudge_reference.h>

using namespace kjudge;
using namespace kjudge::reference;

namespace {

LineReduction rows_of(const kj_call* call) {
  return {call->inputs[0].shape[0], call->inputs[0].shape[1], /*contiguous=*/true};
}

}  // namespace

// Each row's sum, each row's sum of squares about its mean, and the room that summing needs.
size_t kj_workspace_bytes(const kj_call* call) {
  const LineReduction rows = rows_of(call);
  return (2 * static_cast<size_t>(rows.lines) + rows.scratch_doubles()) * sizeof(double);
}

void kj_reference_prepare(const kj_call* call) {
  const Values x = input_values(call);
  const LineReduction rows = rows_of(call);
  auto* sums = static_cast<double*>(call->workspace);
  const double share = 1 / static_cast<double>(rows.length);
  const auto value = [=] KJ_PORTABLE(int64_t row, int64_t column) -> double {
    return x.at(row * rows.length + column);
  };
  const auto square = [=] KJ_PORTABLE(int64_t row, int64_t column) -> double {
    const double distance = x.at(row * rows.length + column) - sums[row] * share;
    return distance * distance;
  };
  rows.run(call, 0, value, Sum(), sums + 2 * rows.lines, sums);
  rows.run(call, 0, square, Sum(), sums + 2 * rows.lines, sums + rows.lines);
}

void kj_reference_expect(const kj_call* call, int32_t /*output*/, int64_t first, int64_t count,
                         Expected* expected) {
  const Values x = input_values(call, 0);
  const Values weight = input_values(call, 1);
  const Values bias = input_values(call, 2);
  const LineReduction rows = rows_of(call);
  const auto* sums = static_cast<const double*>(call->workspace);
  const double share = 1 / static_cast<double>(rows.length);
  const double eps = call->params[0];
  // The mean may drift as a sum with random roundings does. A sum's worst case would be so wide
  // that a variance taken as the mean of x^2 less the squared mean could hide in it.
  const double mean_rounds = 16 + 2 * sqrt(static_cast<double>(rows.length));
  // The root halves the error of the sum of squares. The rest is for a fast rsqrt and products.
  const double scale_rounds = 12 + summation_rounds(rows.length) / 2;
  for_each(call, count, [=] KJ_PORTABLE(int64_t i) {
    const int64_t row = (first + i) / rows.length;
    const int64_t column = first + i - row * rows.length;
    const double mean = sums[row] * share;
    const double variance = sums[rows.lines + row] * share;
    const double inverse_deviation = 1 / sqrt(variance + eps);
    const double normed = (x.at(first + i) - mean) * inverse_deviation;
    const double scale = weight.at(column);
    const double y = normed * scale + bias.at(column);

    // One rounding of a typical element of the row, as it shows in a normed value.
    const double grain = kRound * sqrt(mean * mean + variance) * inverse_deviation;
    const double drift = mean_rounds * grain;
    // A mean that is off adds its drift squared to the variance. Welford's method, and any merging
    // of parts, also measures from rounded means along the way.
    const double stretch = scale_rounds * kRound + drift * drift + 8 * grain;
    // In float16 or bfloat16, the normed value and its product may each be stored on the way.
    const double narrowed = narrowing(x.dtype, normed) * fabs(scale) +
                            narrowing(x.dtype, normed * scale) + narrowing(x.dtype, y);
    const double error = (drift + stretch * fabs(normed)) * fabs(scale) + 4 * kRound * fabs(y);
    expected[i] = {y, 1.01 * (error + narrowed) + kFlush};
  });
}
