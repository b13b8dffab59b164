// How the engine tells its caller what happens. It prints nothing itself.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "record/record.hpp"

namespace kjudge {

/// As it stands, it ignores everything.
class Events {
 public:
  virtual ~Events() = default;

  /// A message for the user, such as a compiler's warnings.
  virtual void notice(std::string_view /*message*/) {}
  /// What is being done now.
  virtual void progress(std::string_view /*activity*/) {}
  /// Again and again, while another kjudge has the GPU.
  virtual void waiting_for_gpu() {}

  /// The record has its machine, and no result yet.
  virtual void started(const Record& /*record*/) {}
  virtual void judged(const Result& /*result*/) {}
  /// Every submission's result on one problem.
  virtual void problem_judged(std::span<const Result> /*results*/) {}
  /// In place of returning it: the run is about to throw, and this holds what was finished.
  virtual void cut_short(const Record& /*record*/) {}

  // A scheduler may make these two steps wait for their turns.
  virtual void while_building(const std::function<void()>& step) { step(); }
  virtual void while_judging(const std::function<void()>& step) { step(); }
};

}  // namespace kjudge
