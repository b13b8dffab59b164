// loss = max - logits[target] + log(sum of exp(logits - max)) for each row.
//
// A row that is all -inf, or holds +inf or NaN, comes out as NaN by this very arithmetic, and a
// target whose logit is -inf as +inf. An ignored target gives 0 whatever its row holds.
#include <kjudge_reference.h>

using namespace kjudge;
using namespace kjudge::reference;

namespace {

constexpr int64_t kIgnored = -100;

LineReduction rows_of(const kj_call* call) {
  return {call->inputs[0].shape[0], call->inputs[0].shape[1], /*contiguous=*/true};
}

}  // namespace

// Each row's maximum, each row's sum, and the room that reducing needs.
size_t kj_workspace_bytes(const kj_call* call) {
  const LineReduction rows = rows_of(call);
  return (2 * static_cast<size_t>(rows.lines) + rows.scratch_doubles()) * sizeof(double);
}

void kj_reference_prepare(const kj_call* call) {
  const Values logits = input_values(call);
  const LineReduction rows = rows_of(call);
  auto* maxima = static_cast<double*>(call->workspace);
  const auto logit = [=] KJ_PORTABLE(int64_t row, int64_t column) -> double {
    return logits.at(row * rows.length + column);
  };
  const auto weight = [=] KJ_PORTABLE(int64_t row, int64_t column) -> double {
    return exp(logits.at(row * rows.length + column) - maxima[row]);
  };
  rows.run(call, -HUGE_VAL, logit, Max(), maxima + 2 * rows.lines, maxima);
  rows.run(call, 0, weight, Sum(), maxima + 2 * rows.lines, maxima + rows.lines);
}

void kj_reference_expect(const kj_call* call, int32_t /*output*/, int64_t first, int64_t count,
                         Expected* expected) {
  const Values logits = input_values(call);
  const auto* targets = kj::input<int64_t>(call, 1);
  const LineReduction rows = rows_of(call);
  const auto* maxima = static_cast<const double*>(call->workspace);
  // The sum's relative error is the log's absolute error. Rounding exp's argument costs in
  // proportion to its size, which on a weighted average is at most log(V), as is the log itself.
  const double log_rounds =
      24 + 10 * log(static_cast<double>(rows.length)) + summation_rounds(rows.length);
  for_each(call, count, [=] KJ_PORTABLE(int64_t i) {
    const int64_t row = first + i;
    if (targets[row] == kIgnored) {
      expected[i] = {0, 0};
      return;
    }
    const double chosen = logits.at(row * rows.length + targets[row]);
    const double loss = maxima[row] - chosen + log(maxima[rows.lines + row]);
    // A kernel may round max + log(sum) before the target's logit cancels most of it.
    const double bound = (log_rounds + 4 * (fabs(maxima[row]) + fabs(chosen))) * kRound;
    expected[i] = {loss, bound <= DBL_MAX ? bound : 0};
  });
}
