// The right answer in float64, and how far from it a float32 kernel may be.
#include <kjudge_reference.h>

using namespace kjudge;
using namespace kjudge::reference;

namespace {

LineReduction rows_of(const kj_call* call) {
  return {call->inputs[0].shape[0], call->inputs[0].shape[1], /*contiguous=*/true};
}

}  // namespace

// Each row's sum of squares, and then the room that summing needs.
size_t kj_workspace_bytes(const kj_call* call) {
  const LineReduction rows = rows_of(call);
  return (static_cast<size_t>(rows.lines) + rows.scratch_doubles()) * sizeof(double);
}

void kj_reference_prepare(const kj_call* call) {
  const Values x = input_values(call, 0);
  const LineReduction rows = rows_of(call);
  const auto square = [=] KJ_PORTABLE(int64_t row, int64_t column) -> double {
    const double value = x.at(row * rows.length + column);
    return value * value;
  };
  auto* sums = static_cast<double*>(call->workspace);
  rows.run(call, 0, square, Sum(), sums + rows.lines, sums);
}

void kj_reference_expect(const kj_call* call, int32_t /*output*/, int64_t first, int64_t count,
                         Expected* expected) {
  const Values x = input_values(call, 0);
  const Values weight = input_values(call, 1);
  const auto* sums = static_cast<const double*>(call->workspace);
  const int64_t width = rows_of(call).length;
  const double eps = call->params[0];
  for_each(call, count, [=] KJ_PORTABLE(int64_t i) {
    const int64_t at = first + i;
    const double normed = x.at(at) / sqrt(sums[at / width] / static_cast<double>(width) + eps);
    const double scale = weight.at(at % width);
    const double y = normed * scale;
    // The root halves the sum's error. The rest is for a fast rsqrt and a few products.
    const double rounds = 12 + summation_rounds(width) / 2;
    // In float16 or bfloat16, the normed value may be stored before it is scaled.
    const double narrowed = narrowing(x.dtype, normed) * fabs(scale) + 1.01 * narrowing(x.dtype, y);
    expected[i] = {y, rounds * kRound * fabs(y) + narrowed + kFlush};
  });
}
