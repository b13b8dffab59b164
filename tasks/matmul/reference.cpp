// y = a * transpose(w).
//
// Every timed call is checked, so the product must be quick even in float64. Both inputs are
// widened and transposed first, and each thread then keeps 8 x 8 sums in its registers.
#include <kjudge_reference.h>

using namespace kjudge;
using namespace kjudge::reference;

namespace {

constexpr int kTile = 8;

/// One term of eight neighbouring rows, or eight neighbours in a row of y.
struct alignas(16) Eight {
  double at[kTile];
};

/// The parts of the workspace, as offsets in Eights.
struct Layout {
  int64_t m, n, k;
  int64_t down = divide_up(m, kTile);
  int64_t across = divide_up(n, kTile);
  LineReduction rows{m + n, k, true};  ///< of a, and then of w

  int64_t a = 0;                                ///< [K, down]
  int64_t w = a + k * down;                     ///< [K, across]
  int64_t y = w + k * across;                   ///< [8 * down, across]
  int64_t squares = y + kTile * down * across;  ///< each row's sum of squares, and then scratch
};

Layout layout_of(const kj_call* call) {
  return {call->inputs[0].shape[0], call->inputs[1].shape[0], call->inputs[0].shape[1]};
}

void transpose(const kj_call* call, Values from, int64_t rows, int64_t k, Eight* to) {
  const int64_t tiles = divide_up(rows, kTile);
  for_each(call, tiles * k, [=] KJ_PORTABLE(int64_t index) {
    const int64_t tile = index / k, term = index % k;
    Eight eight{};
    for (int i = 0; i < kTile; ++i) {
      if (tile * kTile + i < rows) eight.at[i] = from.at((tile * kTile + i) * k + term);
    }
    to[term * tiles + tile] = eight;
  });
}

void multiply(const kj_call* call, const Layout& layout, const Eight* a, const Eight* w, Eight* y) {
  constexpr int kBand = 8;  // neighbouring threads cover this many rows of tiles, and share loads
  const int64_t down = layout.down, across = layout.across, k = layout.k;
  for_each(call, divide_up(down, kBand) * kBand * across, [=] KJ_PORTABLE(int64_t index) {
    const int64_t row = index / (kBand * across) * kBand + index % kBand;
    const int64_t column = index / kBand % across;
    if (row >= down) return;
    Eight sums[kTile] = {};
    for (int64_t term = 0; term < k; ++term) {
      const Eight left = a[term * down + row], right = w[term * across + column];
      for (int i = 0; i < kTile; ++i) {
        for (int j = 0; j < kTile; ++j) sums[i].at[j] += left.at[i] * right.at[j];
      }
    }
    for (int i = 0; i < kTile; ++i) y[(row * kTile + i) * across + column] = sums[i];
  });
}

}  // namespace

size_t kj_workspace_bytes(const kj_call* call) {
  const Layout layout = layout_of(call);
  return static_cast<size_t>(layout.squares) * sizeof(Eight) +
         (static_cast<size_t>(layout.rows.lines) + layout.rows.scratch_doubles()) * sizeof(double);
}

void kj_reference_prepare(const kj_call* call) {
  const Layout layout = layout_of(call);
  const Values a = input_values(call, 0);
  const Values w = input_values(call, 1);
  const int64_t m = layout.m, k = layout.k;
  auto* room = static_cast<Eight*>(call->workspace);
  transpose(call, a, m, k, room + layout.a);
  transpose(call, w, layout.n, k, room + layout.w);
  multiply(call, layout, room + layout.a, room + layout.w, room + layout.y);

  const auto square = [=] KJ_PORTABLE(int64_t row, int64_t term) -> double {
    const double value = row < m ? a.at(row * k + term) : w.at((row - m) * k + term);
    return value * value;
  };
  auto* squares = reinterpret_cast<double*>(room + layout.squares);
  layout.rows.run(call, 0, square, Sum(), squares + layout.rows.lines, squares);
}

void kj_reference_expect(const kj_call* call, int32_t /*output*/, int64_t first, int64_t count,
                         Expected* expected) {
  const Layout layout = layout_of(call);
  const auto* room = static_cast<const Eight*>(call->workspace);
  const auto* squares = reinterpret_cast<const double*>(room + layout.squares);
  const kj_dtype dtype = call->inputs[0].dtype;
  for_each(call, count, [=] KJ_PORTABLE(int64_t i) {
    const int64_t row = (first + i) / layout.n, column = (first + i) % layout.n;
    const double y = room[layout.y + row * layout.across + column / kTile].at[column % kTile];
    // The product of the two rows' norms is at least the sum of the terms' sizes.
    const double sizes = sqrt(squares[row] * squares[layout.m + column]);
    const double summed = (8 + summation_rounds(layout.k)) * kRound * sizes;
    // Tensor cores cut their sums off towards zero. Unlike roundings, such errors all add up.
    const auto terms = static_cast<double>(layout.k);
    const double error = summed + terms * (kRound * fabs(y) + kFlush);
    expected[i] = sizes > FLT_MAX ? Expected::undefined()
                                  : Expected{y, error + narrowing(dtype, fabs(y) + error)};
  });
}
