// y = softmax(q * transpose(k) / sqrt(D)) * v in each head.
//
// Every timed call is checked, so this must be quick even in float64. It takes a group of heads
// at a time, and in those a strip of queries. One matrix product gives their scores, which become
// weights in place, and a second applies them. v gains columns for that: its sizes, which the bound
// needs, and ones, which give the total weight.
#include <kjudge_reference.h>

using namespace kjudge;
using namespace kjudge::reference;

namespace {

constexpr int kTile = 8;
/// The scores in a strip: enough to fill a GPU with threads, or few enough for a cpu's cache.
constexpr int64_t kStripScores = kOnGpu ? 1 << 28 : 1 << 17;
/// The elements of q in a group of heads. Each takes about 50 bytes of workspace.
constexpr int64_t kGroupElements = kStripScores / 4;

/// Neighbours in a row of a matrix.
struct alignas(16) Eight {
  double at[kTile];
};

/// A matrix for each head. The steps are in Eights.
struct Matrices {
  Eight* data;
  int64_t head_step;
  int64_t row_step;

  KJ_PORTABLE Eight& at(int64_t head, int64_t row, int64_t tile) const {
    return data[head * head_step + row * row_step + tile];
  }
};

/// The parts of a group's workspace, as offsets in Eights.
struct Layout {
  int64_t heads, length, width;
  int64_t tiles = divide_up(length, kTile);
  int64_t value_tiles = 2 * width / kTile + 1;
  int64_t strip_tiles = std::min(tiles, divide_up(kStripScores, kTile* heads* length));
  LineReduction strip{heads * strip_tiles * kTile, length, false};
  LineReduction keys{heads, length, true};

  int64_t q = 0;                                                ///< [heads, D, tiles]
  int64_t k = q + heads * width * tiles;                        ///< the same
  int64_t v = k + heads * width * tiles;                        ///< [heads, S, value_tiles]
  int64_t sums = v + heads * length * value_tiles;              ///< [heads, 8 * tiles, value_tiles]
  int64_t scores = sums + heads * kTile * tiles * value_tiles;  ///< [8 * tiles, heads, strip_tiles]
  int64_t rest = scores + tiles * strip.lines;

  // The rest, as offsets in doubles.
  int64_t query_norms = 0;
  int64_t key_norms = query_norms + heads * length;  ///< the largest in each head
  int64_t value_sizes = key_norms + heads;           ///< the same
  int64_t top_scores = value_sizes + heads;
  int64_t scratch = top_scores + strip.lines;
};

/// Every group has this size, so the last may overlap the one before it.
Layout layout_of(const kj_call* call) {
  const int64_t* sizes = call->inputs[0].shape;
  const int64_t heads = sizes[0] * sizes[1];
  const int64_t most = 1 + kGroupElements / (std::max<int64_t>(sizes[2], kTile) * sizes[3]);
  return {divide_up(heads, divide_up(heads, most)), sizes[2], sizes[3]};
}

/// A group's part of each input.
struct Inputs {
  Values q, k, v;
};

void transpose(const kj_call* call, const Layout& layout, Values from, Matrices to) {
  for_each(call, layout.heads * layout.tiles * layout.width, [=] KJ_PORTABLE(int64_t index) {
    const int64_t column = index % layout.width, tile = index / layout.width % layout.tiles;
    const int64_t head = index / layout.width / layout.tiles;
    Eight eight{};
    for (int i = 0; i < kTile; ++i) {
      const int64_t row = tile * kTile + i;
      if (row < layout.length)
        eight.at[i] = from.at((head * layout.length + row) * layout.width + column);
    }
    to.at(head, column, tile) = eight;
  });
}

/// Each row becomes v, |v| and eight ones.
void extend(const kj_call* call, const Layout& layout, Values v, Eight* to) {
  for_each(call, layout.heads * layout.length * layout.value_tiles, [=] KJ_PORTABLE(int64_t index) {
    const int64_t row = index / layout.value_tiles, column = index % layout.value_tiles * kTile;
    const int64_t part = column / layout.width, first = row * layout.width + column % layout.width;
    Eight eight{};
    for (int i = 0; i < kTile; ++i) {
      const double value = part == 2 ? 1 : v.at(first + i);
      eight.at[i] = part == 0 ? value : fabs(value);
    }
    to[index] = eight;
  });
}

struct Product {
  int64_t heads, down, across, terms;  ///< `down` and `across` count the result's 8 x 8 tiles
};

/// result = transpose(left) * right in each head. A thread keeps one tile in its registers.
void multiply(const kj_call* call, Product size, Matrices left, Matrices right, Matrices result) {
  constexpr int kBand = 8;  // neighbouring threads cover this many rows of tiles, and share loads
  const int64_t bands = divide_up(size.down, kBand);
  for_each(call, size.heads * bands * kBand * size.across, [=] KJ_PORTABLE(int64_t index) {
    const int64_t band = index / (kBand * size.across), head = band / bands;
    const int64_t row = band % bands * kBand + index % kBand, column = index / kBand % size.across;
    if (row >= size.down) return;
    Eight sums[kTile] = {};
    for (int64_t term = 0; term < size.terms; ++term) {
      const Eight a = left.at(head, term, row), b = right.at(head, term, column);
      for (int i = 0; i < kTile; ++i) {
        for (int j = 0; j < kTile; ++j) sums[i].at[j] += a.at[i] * b.at[j];
      }
    }
    for (int i = 0; i < kTile; ++i) result.at(head, row * kTile + i, column) = sums[i];
  });
}

/// A strip's q . k: a row for each key, in which each head has `queries` columns.
struct Strip {
  double* scores;
  int64_t columns;
  int64_t queries;
  int64_t first_query;
  bool causal;

  KJ_PORTABLE double operator()(int64_t column, int64_t key) const {
    // Divisions in 32 bits are several times quicker on a GPU, and a strip has far fewer columns.
    const int64_t query =
        first_query + static_cast<uint32_t>(column) % static_cast<uint32_t>(queries);
    return causal && key > query ? -HUGE_VAL : scores[key * columns + column];
  }
};

/// Turns scores into weights, of which each query's largest is 1.
void weigh(const kj_call* call, const Layout& layout, Strip strip, int64_t keys, double* rest) {
  constexpr int64_t kKeysPerThread = 16;
  double* top = rest + layout.top_scores;
  const double scale = 1 / std::sqrt(static_cast<double>(layout.width));
  LineReduction{strip.columns, keys, false}.run(call, -HUGE_VAL, strip, Max(),
                                                rest + layout.scratch, top);
  for_each(call, divide_up(keys, kKeysPerThread) * strip.columns, [=] KJ_PORTABLE(int64_t index) {
    const int64_t column = index % strip.columns, first = index / strip.columns * kKeysPerThread;
    for (int64_t key = first; key < first + kKeysPerThread && key < keys; ++key)
      strip.scores[key * strip.columns + column] = exp((strip(column, key) - top[column]) * scale);
  });
}

KJ_PORTABLE double row_norm(Values from, int64_t row, int64_t width) {
  double squares = 0;
  for (int64_t i = row * width; i < (row + 1) * width; ++i) squares += from.at(i) * from.at(i);
  return sqrt(squares);
}

/// Finds the sizes that the bound depends on.
void measure(const kj_call* call, const Layout& layout, const Inputs& inputs, double* rest) {
  const Values q = inputs.q, k = inputs.k, v = inputs.v;
  const int64_t length = layout.length, width = layout.width;
  double* query_norms = rest + layout.query_norms;
  for_each(call, layout.heads * length,
           [=] KJ_PORTABLE(int64_t row) { query_norms[row] = row_norm(q, row, width); });
  const auto key_norm = [=] KJ_PORTABLE(int64_t head, int64_t key) -> double {
    return row_norm(k, head * length + key, width);
  };
  const auto value_size = [=] KJ_PORTABLE(int64_t head, int64_t key) -> double {
    double size = 0;
    for (int64_t i = 0; i < width; ++i)
      size = max_or_nan(size, fabs(v.at((head * length + key) * width + i)));
    return size;
  };
  layout.keys.run(call, 0, key_norm, Max(), rest + layout.scratch, rest + layout.key_norms);
  layout.keys.run(call, 0, value_size, Max(), rest + layout.scratch, rest + layout.value_sizes);
}

/// Fills the layout's `sums`.
void attend(const kj_call* call, const Layout& layout, const Inputs& inputs, Eight* room) {
  const int64_t heads = layout.heads, tiles = layout.tiles, value_tiles = layout.value_tiles;
  const bool causal = call->params[0] != 0;
  auto* rest = reinterpret_cast<double*>(room + layout.rest);
  Matrices q{room + layout.q, layout.width * tiles, tiles};
  const Matrices k{room + layout.k, layout.width * tiles, tiles};
  const Matrices v{room + layout.v, layout.length * value_tiles, value_tiles};
  Matrices sums{room + layout.sums, kTile * tiles * value_tiles, value_tiles};
  transpose(call, layout, inputs.q, q);
  transpose(call, layout, inputs.k, k);
  extend(call, layout, inputs.v, v.data);

  for (int64_t first = 0; first < tiles; first += layout.strip_tiles) {
    const int64_t count = std::min(layout.strip_tiles, tiles - first);
    const int64_t keys = causal ? std::min(layout.length, (first + count) * kTile) : layout.length;
    const Matrices scores{room + layout.scores, count, heads * count};
    multiply(call, {heads, divide_up(keys, kTile), count, layout.width}, k, q, scores);
    const Strip strip{reinterpret_cast<double*>(scores.data), heads * count * kTile, count * kTile,
                      first * kTile, causal};
    weigh(call, layout, strip, keys, rest);
    multiply(call, {heads, count, value_tiles, keys}, scores, v, sums);
    q.data += count;
    sums.data += count * kTile * value_tiles;
  }
}

/// Turns a group's sums into values and bounds.
void conclude(const kj_call* call, const Layout& layout, const Eight* room, Expected* expected) {
  const auto* rest = reinterpret_cast<const double*>(room + layout.rest);
  const bool causal = call->params[0] != 0;
  const kj_dtype dtype = call->inputs[0].dtype;
  for_each(call, layout.heads * layout.length * layout.width, [=] KJ_PORTABLE(int64_t i) {
    const int64_t row = i / layout.width, column = i % layout.width;
    const int64_t head = row / layout.length, query = row % layout.length;
    const auto* sums = reinterpret_cast<const double*>(
        room + layout.sums + (head * kTile * layout.tiles + query) * layout.value_tiles);
    const double total = sums[2 * layout.width];
    const double y = sums[column] / total, mean_size = sums[layout.width + column] / total;
    const auto keys = static_cast<double>(causal ? query + 1 : layout.length);
    const auto width = static_cast<double>(layout.width);
    const double largest_value = rest[layout.value_sizes + head];

    // A score is a float32 sum of D terms. Its error changes a weight, and the total, by a factor.
    const double score_error = (8 + summation_rounds(layout.width)) * kRound / sqrt(width) *
                               rest[layout.query_norms + row] * rest[layout.key_norms + head];
    const double summed = (expm1(2 * score_error) + (16 + 2 * keys) * kRound) * mean_size;
    // Tensor cores take the weights as halves. The smallest of them underflow, or are flushed.
    const double rounded =
        narrowing(dtype, mean_size) + keys * (narrowing(dtype, 0) + kFlush) * largest_value / total;
    // One rounding is y's own. The other is for a total that adds up the rounded weights.
    const double bound = summed + rounded + 2 * narrowing(dtype, y) + kFlush;
    const bool defined = score_error <= 1 && keys * largest_value <= FLT_MAX;
    expected[i] = defined ? Expected{y, bound} : Expected::undefined();
  });
}

}  // namespace

/// The workspace holds what is expected of every element, and then room for one group.
size_t kj_workspace_bytes(const kj_call* call) {
  if (kj_elements(call->inputs) == 0) return 0;
  const Layout layout = layout_of(call);
  return static_cast<size_t>(kj_elements(call->inputs)) * sizeof(Expected) +
         static_cast<size_t>(layout.rest) * sizeof(Eight) +
         (static_cast<size_t>(layout.scratch) + layout.strip.scratch_doubles()) * sizeof(double);
}

void kj_reference_prepare(const kj_call* call) {
  const int64_t elements = kj_elements(call->inputs);
  if (elements == 0) return;
  const Layout layout = layout_of(call);
  const int64_t group = layout.heads * layout.length * layout.width;
  auto* expected = static_cast<Expected*>(call->workspace);
  auto* room = reinterpret_cast<Eight*>(expected + elements);
  for (int64_t done = 0; done < elements; done += group) {
    const int64_t first = std::min(done, elements - group);
    const auto part = [&](int input) {
      return Values{kj::input<uint16_t>(call, input) + first, call->inputs[input].dtype};
    };
    const Inputs inputs{part(0), part(1), part(2)};
    attend(call, layout, inputs, room);
    measure(call, layout, inputs, reinterpret_cast<double*>(room + layout.rest));
    conclude(call, layout, room, expected + first);
  }
}

void kj_reference_expect(const kj_call* call, int32_t /*output*/, int64_t first, int64_t count,
                         Expected* expected) {
  const auto* all = static_cast<const Expected*>(call->workspace);
  for_each(call, count, [=] KJ_PORTABLE(int64_t i) { expected[i] = all[first + i]; });
}
