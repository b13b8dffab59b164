// y = exp(x - max) / sum(exp(x - max)) down each column of C channels.
//
// A column that is all -inf, or holds +inf or NaN, comes out as NaN by this very arithmetic.
#include <kjudge_reference.h>

using namespace kjudge;
using namespace kjudge::reference;

namespace {

struct Columns {
  int64_t channels;
  int64_t plane;
  int64_t count;
  double* statistics;

  explicit Columns(const kj_call* call)
      : channels(call->inputs[0].shape[1]),
        plane(call->inputs[0].shape[2] * call->inputs[0].shape[3]),
        count(channels == 0 ? 0 : call->inputs[0].shape[0] * plane),
        statistics(static_cast<double*>(call->workspace)) {}

  LineReduction reduction() const { return {count, channels, plane == 1}; }
  KJ_PORTABLE double* maxima() const { return statistics; }
  KJ_PORTABLE double* sums() const { return statistics + count; }
  double* scratch() const { return statistics + 2 * count; }

  KJ_PORTABLE int64_t index(int64_t column, int64_t channel) const {
    return (column / plane * channels + channel) * plane + column % plane;
  }
};

}  // namespace

size_t kj_workspace_bytes(const kj_call* call) {
  const Columns columns(call);
  return (2 * static_cast<size_t>(columns.count) + columns.reduction().scratch_doubles()) *
         sizeof(double);
}

void kj_reference_prepare(const kj_call* call) {
  const Values x = input_values(call);
  const Columns columns(call);
  const auto value = [=] KJ_PORTABLE(int64_t column, int64_t channel) -> double {
    return x.at(columns.index(column, channel));
  };
  const auto weight = [=] KJ_PORTABLE(int64_t column, int64_t channel) -> double {
    return exp(x.at(columns.index(column, channel)) - columns.maxima()[column]);
  };
  columns.reduction().run(call, -HUGE_VAL, value, Max(), columns.scratch(), columns.maxima());
  columns.reduction().run(call, 0, weight, Sum(), columns.scratch(), columns.sums());
}

void kj_reference_expect(const kj_call* call, int32_t /*output*/, int64_t first, int64_t count,
                         Expected* expected) {
  const Values x = input_values(call);
  const Columns columns(call);
  for_each(call, count, [=] KJ_PORTABLE(int64_t i) {
    const int64_t at = first + i;
    const int64_t column =
        at / (columns.channels * columns.plane) * columns.plane + at % columns.plane;
    const double below_max = columns.maxima()[column] - x.at(at);
    const double y = exp(-below_max) / columns.sums()[column];
    // Rounding exp's argument costs in proportion to its size, and a fast exp rounds it again.
    const double rounds = 24 + 6 * fmin(below_max, 128.0) + summation_rounds(columns.channels);
    // exp(x - max) may be stored before it is scaled.
    expected[i] = {y, rounds * kRound * y + 2.01 * narrowing(x.dtype, y) + 2 * kFlush};
  });
}
