// y = (sum of |x1 - x2 + eps|^p)^(1/p) along each row; for p = inf, the largest term.
#include <kjudge_reference.h>

using namespace kjudge;
using namespace kjudge::reference;

namespace {

LineReduction rows_of(const kj_call* call) {
  return {call->inputs[0].shape[0], call->inputs[0].shape[1], true};
}

}  // namespace

size_t kj_workspace_bytes(const kj_call* call) {
  const LineReduction rows = rows_of(call);
  return (static_cast<size_t>(rows.lines) + rows.scratch_doubles()) * sizeof(double);
}

void kj_reference_prepare(const kj_call* call) {
  const Values x1 = input_values(call, 0);
  const Values x2 = input_values(call, 1);
  const double p = call->params[0];
  const double eps = call->params[1];
  const LineReduction rows = rows_of(call);
  const bool largest = std::isinf(p);
  const auto term = [=] KJ_PORTABLE(int64_t row, int64_t column) -> double {
    const int64_t at = row * rows.length + column;
    const double size = fabs(x1.at(at) - x2.at(at) + eps);
    if (largest || p == 1) return size;
    return p == 2 ? size * size : pow(size, p);
  };
  auto* totals = static_cast<double*>(call->workspace);
  if (largest) {
    rows.run(call, 0, term, Max(), totals + rows.lines, totals);
  } else {
    rows.run(call, 0, term, Sum(), totals + rows.lines, totals);
  }
}

void kj_reference_expect(const kj_call* call, int32_t /*output*/, int64_t first, int64_t count,
                         Expected* expected) {
  const auto* totals = static_cast<const double*>(call->workspace);
  const int64_t width = rows_of(call).length;
  const double p = call->params[0];
  const double eps = fabs(call->params[1]);
  const bool largest = std::isinf(p);
  const kj_dtype dtype = call->inputs[0].dtype;
  for_each(call, count, [=] KJ_PORTABLE(int64_t i) {
    const double total = totals[first + i];
    const auto terms = static_cast<double>(width);
    // x1 - x2 may cancel against eps, which leaves a rounding of eps in every term.
    const double cancelled = (4 * kRound * eps + 2 * narrowing(dtype, eps)) * pow(terms, 1 / p);
    // PyTorch stores x1 - x2, then that plus eps, and then the norm.
    const auto narrowed = [=](double y) { return 3.01 * narrowing(dtype, y); };
    if (total > FLT_MAX) {
      expected[i] = Expected::undefined();
    } else if (largest) {
      expected[i] = {total, 4 * kRound * total + narrowed(total) + cancelled + kFlush};
    } else {
      const double y = pow(total, 1 / p);
      // A fast pow goes through a logarithm, and so errs in proportion to it.
      const double from_pow = y > 0 ? 6 * fabs(log(y)) : 0;
      const double rounds = 16 + from_pow + summation_rounds(width) / p;
      const double underflow = fmax(pow(total + terms * kFlush, 1 / p) - y, 0.0);
      expected[i] = {y, rounds * kRound * y + narrowed(y) + cancelled + underflow + kFlush};
    }
  });
}
