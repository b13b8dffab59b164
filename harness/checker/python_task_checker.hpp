// The checker of a task whose reference is a reference.py. The contract gives the tensors and draws
// the inputs, as for any task, and the bound is measured as for any PyTorch reference.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "checker/model_checker.hpp"

namespace kjudge {

class PythonTaskChecker final : public Checker {
 public:
  PythonTaskChecker(const PythonHost& host, Device& device, const OpenCase& request);

  std::string fill_inputs(uint64_t seed, const CheckerMemory& memory) override;
  Checked check(const CheckOutputs& call, const CheckerMemory& memory) override;

  OpenedCase describe() const override;
  std::unique_ptr<Callable> baseline() override;
  bool baseline_is_reference() const override { return baseline_.empty(); }

 private:
  /// Python calls it, for the checker that was opened last. Not 0 if it failed.
  static int draw(int32_t input, uint64_t seed, void* to) noexcept;
  /// The case, as harness/python/kjudge_torch/formats/task.py reads it.
  std::string workload(const Task& task) const;

  Device& device_;
  Case spec_;
  Geometry geometry_;
  std::string baseline_;  ///< the library of the task's own, if it has one
  std::unique_ptr<ModelChecker> model_;
};

}  // namespace kjudge
