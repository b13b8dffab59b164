// Judges cases inside the process that holds the device.
#pragma once

#include "protocol/messages.hpp"
#include "worker/module.hpp"
#include "worker/python_host.hpp"

namespace kjudge {

class CaseRunner {
 public:
  /// Throws MachineError, saying why the device cannot be used.
  explicit CaseRunner(const std::string& device, const kjudge_host* host = nullptr);

  Environment environment() const;

  /// A module, or under a Python host also an entry. The failure, if it cannot be loaded.
  std::optional<CaseResult> load(const std::string& submission, const CaseJob& job);

  /// `reserve` is told how much host memory the case is about to take. Does not throw.
  CaseOutcome judge(const CaseJob& job, const std::function<void(size_t)>& reserve = {});

 private:
  const PythonHost& python() const;
  void open_reference(const CaseJob& job) const;
  std::unique_ptr<Problem> open_problem(const CaseJob& job, CaseResult& result) const;
  std::unique_ptr<Callable> bind_submission(size_t slot, const CaseJob& job,
                                            Problem& problem) const;
  void require_room(const Signature& signature, const BufferSizes& sizes, CaseResult& result) const;
  void examine(const CaseJob& job, const std::function<void(size_t)>& reserve,
               CaseOutcome& outcome);
  bool device_answers() const;

  std::unique_ptr<Device> device_;
  size_t usable_bytes_;  ///< measured before any submission ran, so that none can cause a skip
  std::optional<PythonHost> python_;
  /// The submission, and then its rival. One that is empty is the Python host's.
  std::vector<std::optional<Module>> loaded_;
};

}  // namespace kjudge
