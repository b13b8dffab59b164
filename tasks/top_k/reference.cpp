// The k largest elements of each row, largest first. Of equal values the lower index comes first,
// and -0 equals +0.
//
// Each row plays a knockout tournament. Its winner is taken out k times, and each time only the
// matches on the winner's way up are played again.
#include <kjudge_reference.h>

using namespace kjudge;
using namespace kjudge::reference;

namespace {

/// Players in one match.
constexpr int64_t kMatch = 8;

struct Player {
  double value;
  int64_t index;

  KJ_PORTABLE bool beats(const Player& other) const {
    return value > other.value || (value == other.value && index < other.index);
  }
  KJ_PORTABLE static Player nobody() { return {-HUGE_VAL, INT64_MAX}; }
  KJ_PORTABLE static Player unbeatable() { return {HUGE_VAL, -1}; }
};

/// A round's winners lie from `start` among those of their row. Its players lie just before them,
/// or in x for the first round.
struct Round {
  int64_t players;
  int64_t start = 0;

  KJ_PORTABLE int64_t matches() const { return divide_up(players, kMatch); }
  KJ_PORTABLE bool is_final() const { return matches() == 1; }
  KJ_PORTABLE Round next() const { return {matches(), start + matches()}; }
};

struct Tournament {
  Values x;
  int64_t rows;
  int64_t length;
  int64_t k;
  int64_t matches = 1;  ///< in each row; the last is its final
  void* workspace;

  explicit Tournament(const kj_call* call)
      : x(input_values(call)),
        rows(call->inputs[0].shape[0]),
        length(call->inputs[0].shape[1]),
        k(static_cast<int64_t>(call->params[0])),
        workspace(call->workspace) {
    for (Round round{length}; !round.is_final(); round = round.next()) matches += round.matches();
  }

  KJ_PORTABLE Player* ranking() const { return static_cast<Player*>(workspace); }
  KJ_PORTABLE Player* winners(int64_t row) const { return ranking() + rows * k + row * matches; }

  /// Only those whom `taken` beats still play.
  KJ_PORTABLE void play(int64_t row, Round round, int64_t match, Player taken) const {
    Player best = Player::nobody();
    for (int64_t at = match * kMatch; at < (match + 1) * kMatch && at < round.players; ++at) {
      const Player player = round.start == 0 ? Player{x.at(row * length + at), at}
                                             : winners(row)[round.start - round.players + at];
      if (taken.beats(player) && player.beats(best)) best = player;
    }
    winners(row)[round.start + match] = best;
  }
};

}  // namespace

size_t kj_workspace_bytes(const kj_call* call) {
  const Tournament tournament(call);
  return static_cast<size_t>(tournament.rows * (tournament.k + tournament.matches)) *
         sizeof(Player);
}

void kj_reference_prepare(const kj_call* call) {
  const Tournament tournament(call);
  for (Round round{tournament.length};; round = round.next()) {
    for_each(call, tournament.rows * round.matches(), [=] KJ_PORTABLE(int64_t i) {
      tournament.play(i / round.matches(), round, i % round.matches(), Player::unbeatable());
    });
    if (round.is_final()) break;
  }
  for_each(call, tournament.rows, [=] KJ_PORTABLE(int64_t row) {
    for (int64_t rank = 0; rank < tournament.k; ++rank) {
      const Player winner = tournament.winners(row)[tournament.matches - 1];
      tournament.ranking()[row * tournament.k + rank] = winner;
      if (winner.index == Player::nobody().index) continue;  // only NaNs are left
      int64_t match = winner.index;
      for (Round round{tournament.length};; round = round.next()) {
        tournament.play(row, round, match /= kMatch, winner);
        if (round.is_final()) break;
      }
    }
  });
}

void kj_reference_expect(const kj_call* call, int32_t output, int64_t first, int64_t count,
                         Expected* expected) {
  const Player* ranking = Tournament(call).ranking();
  for_each(call, count, [=] KJ_PORTABLE(int64_t i) {
    const Player player = ranking[first + i];
    expected[i] = output == 0 ? Expected{player.value, 0}
                              : Expected::exactly(static_cast<uint64_t>(player.index));
  });
}
