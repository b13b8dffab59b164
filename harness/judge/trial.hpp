// The calls of one case. There is one kind of call: on fresh inputs, timed, and then checked.
#pragma once

#include "judge/module.hpp"
#include "judge/problem.hpp"
#include "judge/stage.hpp"
#include "report/record.hpp"

namespace kjudge {

enum class Role : int32_t { kSubmission, kBaseline, kFloor };

struct Contestants {
  const Module& submission;
  const Module& baseline;
  size_t baseline_workspace_bytes;
};

class Trial {
 public:
  Trial(Device& device, const Problem& problem, Stage& stage, const Contestants& contestants,
        uint64_t seed, bool may_hold);

  /// Calls again if the hold expired. Throws Failure, or what the device throws.
  Reading sample(Role role, bool probe_idle = false);

  /// Whether samples are still taken under a hold. Once false it stays so.
  bool held() const { return held_; }
  bool asynchronous() const { return device_.asynchronous(); }

  /// Tries each variant of the floor, and keeps the fastest.
  void choose_floor();

  /// Of the submission's calls so far.
  Errors errors() const;
  int64_t submission_calls() const { return history_[0].calls; }

 private:
  struct History {
    int64_t calls = 0;
    std::optional<double> host_us;  ///< of the latest call; empty while the code is still cold
  };

  Reading call_kernel(Role role, SamplePlan plan);
  Reading call_floor(SamplePlan plan);
  Tally inspect(uint32_t poison, int64_t call);

  Device& device_;
  const Problem& problem_;
  Stage& stage_;
  Contestants contestants_;
  uint64_t seed_;
  bool held_;
  int64_t expired_holds_ = 0;
  int floor_variant_ = 0;
  std::array<History, 3> history_;
  Tally tally_;
};

}  // namespace kjudge
