// Shares the items of a batch or a service among its devices. A device with its threads is a lane.
//
// Each thread takes an item, builds it, waits for its lane's device and judges it. So there is no
// queue of finished builds, and no more is in memory than one item for each thread.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "record/verdict.hpp"

namespace kjudge {

/// How many submissions share a GPU. They take turns to time, and start and check side by side.
inline size_t judgings_at_once(bool overlap) { return overlap ? 8 : 1; }

/// A thread that judges builds nothing. So with `overlap`, there are further threads for the items
/// on the GPUs, as far as the host's memory holds `most`.
inline size_t threads_for(size_t builds, size_t lanes, bool overlap, size_t most) {
  const size_t judgings = overlap ? std::min(builds, lanes * judgings_at_once(overlap)) : 0;
  return std::max(builds, std::min(builds + judgings, most));
}

class Scheduler {
 public:
  /// Without `overlap`, nothing is built while anything is judged. A lane judges `at_once` items,
  /// and all lanes together build at most `builds`.
  Scheduler(size_t lanes, size_t threads, bool overlap, size_t at_once = 1,
            size_t builds = SIZE_MAX)
      : lanes_(lanes),
        threads_(std::max(threads, lanes)),
        overlap_(overlap),
        at_once_(at_once),
        most_building_(builds) {}

  enum class Outcome {
    kJudged,
    kInconclusive,  ///< it is done, but says nothing of the device
    kDoubtful,      ///< the item or the device is at fault, and another lane is to show which
    kFailed,        ///< the machine failed it
  };

  /// Of an item that got a verdict.
  static Outcome outcome_of(Verdict verdict, bool second_opinion);

  /// An item that is doubtful or failed is tried once more, on another lane if one is left. A lane
  /// that is at fault three times running takes no further items. Only with `second_opinion` may
  /// the outcome be doubtful.
  using Work = std::function<Outcome(size_t item, size_t lane, bool second_opinion)>;

  /// If `work` throws, no more items are begun, and the exception is passed on when the rest end.
  void work_through(size_t items, const Work& work);

  /// The same for items that `add` brings, until `close`. The last lane is never retired, so every
  /// item gets its turn.
  void work_until_closed(const Work& work);
  /// Waits while as many items as there are threads have not been begun.
  void add(size_t item);
  void close();

  size_t threads() const { return threads_; }

  // `work` calls these two to run a step. Each waits for its turn.
  void build(const std::function<void()>& step);
  void judge(size_t lane, const std::function<void()>& step);

 private:
  struct Lane {
    size_t judging = 0;
    int failures = 0;

    bool retired() const { return failures >= 3; }
  };
  struct Attempt {
    size_t item;
    std::optional<size_t> tried_on;  ///< a lane
    bool doubtful = false;
  };

  void run_threads(const Work& work);
  void serve(size_t lane, const Work& work);
  bool has_partner(size_t lane) const;
  /// Waits for an item that suits the lane. Returns nothing once the lane's work is over.
  std::optional<Attempt> take_attempt(std::unique_lock<std::mutex>& lock, size_t lane);
  void blame(size_t lane);
  void settle(const Attempt& attempt, size_t lane, Outcome outcome);
  /// Runs the step unlocked, and then `after` locked, whether or not the step throws.
  void take_turn(std::unique_lock<std::mutex>& lock, const std::function<void()>& step,
                 const std::function<void()>& after);

  std::vector<Lane> lanes_;
  size_t threads_;
  bool overlap_;
  size_t at_once_;
  size_t most_building_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Attempt> left_;
  bool closed_ = false;
  bool keeps_last_lane_ = false;
  std::exception_ptr thrown_;
  int at_work_ = 0;
  size_t building_ = 0;
  int built_ = 0;  ///< waiting to be judged, or being judged
};

}  // namespace kjudge
