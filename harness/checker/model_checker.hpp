// The checker of a PyTorch reference, on one variant of its inputs. The drawing, the calibration
// and the comparison are PyTorch's work, in harness/python/kjudge_torch/checker.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "checker/checker.hpp"
#include "worker/python_host.hpp"

namespace kjudge {

class ModelChecker final : public Checker {
 public:
  /// Runs the reference several times, to learn its tensors and its bounds.
  ModelChecker(const PythonHost& host, Device& device, const ModelSpec& model,
               const OpenCase& request);

  std::string fill_inputs(uint64_t seed, const CheckerMemory& memory) override;
  Checked check(const CheckOutputs& call, const CheckerMemory& memory) override;

  OpenedCase describe() const override { return opened_; }
  std::unique_ptr<Callable> baseline() override;
  bool baseline_is_reference() const override { return true; }
  void write_weights(const CheckerMemory& memory) override;

 private:
  const PythonHost& host_;
  Device& device_;
  uint64_t model_seed_;
  OpenedCase opened_;
};

}  // namespace kjudge
