// y = the inclusive sum along each row.
//
// The flat tensor is cut into short pieces. Preparing finds the state of the sum at the start of
// each, so that any piece can then be walked by itself.
#include <kjudge_reference.h>

using namespace kjudge;
using namespace kjudge::reference;

namespace {

constexpr int64_t kPiece = 32;

/// A run of elements, or what follows the last start of a row in it.
struct Run {
  double sum = 0;
  double highest = 0;  ///< of its partial sums
  double lowest = 0;
  bool starts_row = false;

  KJ_PORTABLE Run followed_by(const Run& next) const {
    if (next.starts_row) return next;
    return {sum + next.sum, fmax(highest, sum + next.highest), fmin(lowest, sum + next.lowest),
            starts_row};
  }
};

struct Pieces {
  Values x;
  int64_t length;
  int64_t elements;

  explicit Pieces(const kj_call* call)
      : x(input_values(call)),
        length(call->inputs[0].shape[1]),
        elements(kj_elements(call->inputs)) {}

  int64_t count() const { return divide_up(elements, kPiece); }

  /// Extends `run` by each element of a piece, and calls visit(index, column, run) after each.
  template <class Visit>
  KJ_PORTABLE Run walk(int64_t piece, Run run, Visit visit) const {
    int64_t column = piece * kPiece % length;
    for (int64_t at = piece * kPiece; at < (piece + 1) * kPiece && at < elements; ++at) {
      const double value = x.at(at);
      run = run.followed_by({value, value, value, column == 0});
      visit(at, column, run);
      column = column + 1 < length ? column + 1 : 0;
    }
    return run;
  }
};

/// Replaces each run by all that comes before it. The room after the runs is scratch.
void scan_runs(const kj_call* call, Run* runs, int64_t count) {
  Run* groups = runs + count;
  const int64_t group_count = divide_up(count, kPiece);
  for_each(call, group_count, [=] KJ_PORTABLE(int64_t group) {
    Run before;
    for (int64_t at = group * kPiece; at < (group + 1) * kPiece && at < count; ++at) {
      const Run run = runs[at];
      runs[at] = before;
      before = before.followed_by(run);
    }
    groups[group] = before;
  });
  if (group_count <= 1) return;
  scan_runs(call, groups, group_count);
  for_each(call, count,
           [=] KJ_PORTABLE(int64_t at) { runs[at] = groups[at / kPiece].followed_by(runs[at]); });
}

}  // namespace

size_t kj_workspace_bytes(const kj_call* call) {
  int64_t runs = 2;
  for (int64_t count = Pieces(call).count(); count > 1; count = divide_up(count, kPiece))
    runs += count;
  return static_cast<size_t>(runs) * sizeof(Run);
}

void kj_reference_prepare(const kj_call* call) {
  const Pieces pieces(call);
  auto* runs = static_cast<Run*>(call->workspace);
  for_each(call, pieces.count(), [=] KJ_PORTABLE(int64_t piece) {
    runs[piece] = pieces.walk(piece, Run(), [](int64_t, int64_t, const Run&) {});
  });
  scan_runs(call, runs, pieces.count());
}

void kj_reference_expect(const kj_call* call, int32_t /*output*/, int64_t first, int64_t count,
                         Expected* expected) {
  const Pieces pieces(call);
  const auto* runs = static_cast<const Run*>(call->workspace);
  const int64_t first_piece = first / kPiece;
  for_each(call, divide_up(first + count, kPiece) - first_piece, [=] KJ_PORTABLE(int64_t i) {
    pieces.walk(first_piece + i, runs[first_piece + i], [&](int64_t at, int64_t column, Run run) {
      if (at < first || at >= first + count) return;
      // A scan adds sums of neighbouring elements, and each is the difference of two outputs. So
      // its roundings scale with the largest output so far. The sum of the elements' sizes, which
      // bounds a sum in any order, would dwarf the outputs of a long row.
      const double peak = fmax(run.highest, -run.lowest);
      const double error = (16 + summation_rounds(column + 1)) * kRound * peak;
      const double narrowed = narrowing(pieces.x.dtype, fabs(run.sum) + error);
      expected[at - first] = {run.sum, error + 1.01 * narrowed + kFlush};
    });
  });
}
