// The calls of one case. There is one kind of call: on fresh inputs, timed, and then checked.
#pragma once

#include "checker/checker.hpp"
#include "record/record.hpp"
#include "worker/case_buffers.hpp"

namespace kjudge {

/// The rival is a second submission, which the first is compared with.
enum class Role : int32_t { kSubmission, kBaseline, kFloor, kRival };

struct Contestants {
  Callable& submission;
  Callable& baseline;
  Callable* rival = nullptr;  ///< it shares the submission's workspace, so that neither is favoured
};

class CheckedCalls {
 public:
  CheckedCalls(Device& device, Problem& problem, CaseBuffers& stage, const Contestants& contestants,
               uint64_t seed, bool may_hold);

  /// Calls again if the hold expired. Throws Failure, or what the device throws.
  Reading sample(Role role, std::optional<double> probe_after_us = {});

  /// Whether samples are still taken under a hold. Once false it stays so.
  bool held() const { return held_; }
  bool asynchronous() const { return device_.asynchronous(); }

  /// Tries each variant of the floor, and keeps the fastest.
  void choose_floor();

  /// Of the submission's calls so far.
  Errors errors() const;
  bool all_out_of_range() const { return tally_.out_of_range == tally_.compared; }
  std::optional<bool> allclose() const { return allclose_; }
  Role latest_role() const { return latest_role_; }
  int64_t submission_calls() const { return history_[0].calls; }

 private:
  struct History {
    int64_t calls = 0;
    std::optional<double> host_us;  ///< of the latest call; empty while the code is still cold
  };

  Reading call_kernel(Role role, SamplePlan plan);
  Reading call_floor(SamplePlan plan);
  void inspect(Role role, uint32_t poison, int64_t call);

  Device& device_;
  Problem& problem_;
  CaseBuffers& stage_;
  Contestants contestants_;
  uint64_t seed_;
  bool held_;
  int64_t expired_holds_ = 0;
  int floor_variant_ = 0;
  Role latest_role_ = Role::kBaseline;
  std::array<History, 4> history_;
  Tally tally_;
  std::optional<bool> allclose_;  ///< of its first call
};

}  // namespace kjudge
