// Judges cases inside the process that holds the device.
#pragma once

#include "judge/protocol.hpp"

namespace kjudge {

class Examiner {
 public:
  /// Throws MachineError, saying why the device cannot be used.
  explicit Examiner(const std::string& device);

  Environment environment() const;

  /// Throws MachineError.
  void load(const std::filesystem::path& submission) { submission_.emplace(submission); }

  /// `reserve` is told how much host memory the case is about to take. Does not throw.
  CaseOutcome judge(const CaseJob& job, const std::function<void(size_t)>& reserve = {});

 private:
  StageSizes plan_memory(const Problem& problem, Contestants& contestants,
                         CaseResult& result) const;
  void examine(const CaseJob& job, const std::function<void(size_t)>& reserve,
               CaseOutcome& outcome);

  std::unique_ptr<Device> device_;
  size_t usable_bytes_;  ///< measured before any submission ran, so that none can cause a skip
  std::optional<Module> submission_;
};

}  // namespace kjudge
