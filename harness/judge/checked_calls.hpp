// The calls of one case. There is one kind of call: on fresh inputs, timed, and then checked.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>

#include "judge/clock_check.hpp"
#include "process/one_core.hpp"
#include "protocol/endpoint.hpp"

namespace kjudge {

/// The processes that a case runs in.
struct Endpoints {
  Endpoint& checker;
  Endpoint* worker;  ///< without one, the checker calls the baseline in the submission's place
  bool on_gpu;
};

class CheckedCalls {
 public:
  /// Both processes have the case open.
  CheckedCalls(const Endpoints& endpoints, const OpenedCase& opened, bool may_hold);

  /// Calls again if the hold expired. Throws Failure.
  Reading sample(Role role, std::optional<double> probe_after_us = {});

  /// Its time is the host's, from the call to its completion. Throws Failure.
  Reading sample_wall(Role role);

  /// Calls the submission, and lists its kernels. Throws Failure.
  KernelTrace trace();

  /// As Device::peak, in the checker.
  std::optional<double> peak(const std::string& type);

  /// Whether samples are still taken under a hold. Once false it stays so.
  bool held() const { return held_; }
  bool on_gpu() const { return endpoints_.on_gpu; }
  bool has_worker() const { return endpoints_.worker != nullptr; }
  /// For the rounds of a timing on a GPU. On the cpu device, the cores are what is being timed.
  OneCore share_one_core() const;
  /// Tries each variant of the floor, and keeps the fastest.
  void choose_floor();
  const ClockCheck& clock_check() const { return clock_check_; }

  // Of the submission's calls so far.
  Errors errors() const;
  const std::set<std::string>& warnings() const { return warnings_; }
  bool lacked_room() const { return lacked_room_; }
  bool all_out_of_range() const { return tally_.out_of_range == tally_.compared; }
  bool allocates_outputs() const { return allocates_outputs_; }
  std::optional<bool> allclose() const { return allclose_; }
  std::optional<bool> platform_passes() const { return platform_passes_; }
  int64_t submission_calls() const { return history_[0].calls; }
  double latest_time_us() const { return history_[0].time_us; }
  Role latest_role() const { return latest_role_; }

  double latest_host_us(Role role) const {
    return history_.at(static_cast<size_t>(role)).host_us.value_or(0);
  }

 private:
  struct History {
    int64_t calls = 0;
    double time_us = 0;
    std::optional<double> host_us;  ///< of the latest call; empty while the code is still cold
  };

  Call next_call(Role role);
  Sample take_sample(TakeSample request);
  Sample sample_in(Endpoint& host, TakeSample request);
  Sample call_kernel(Endpoint& host, TakeSample request);
  void inspect(Endpoint& host, const Call& call, const Sample& sample);

  Endpoints endpoints_;
  bool held_;
  bool mirrored_;
  bool allocates_outputs_ = false;
  int64_t floor_variants_;
  int64_t floor_variant_ = 0;
  int64_t expired_holds_ = 0;
  Role latest_role_ = Role::kBaseline;
  std::array<History, kRoles> history_;
  Tally tally_;
  std::set<std::string> warnings_;
  bool lacked_room_ = false;
  std::optional<bool> allclose_;         ///< of its first call
  std::optional<bool> platform_passes_;  ///< on every call that the rule was applied to
  ClockCheck clock_check_;
};

}  // namespace kjudge
