// A PyTorch model as something callable: an entry, or a reference in the baseline's place.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "worker/callable.hpp"
#include "worker/python_host.hpp"

namespace kjudge {

/// A model and its reference start each call from this state of their random generators.
inline uint64_t random_seed(uint64_t model_seed, const Call& call) {
  return mix(model_seed, static_cast<uint64_t>(call.number));
}

class PythonModel final : public Callable {
 public:
  PythonModel(const PythonHost& host, Device& device, CaseLayout layout, uint64_t model_seed,
              int64_t slot = 0);

  size_t workspace_bytes() const override { return 0; }
  uint32_t get_ready(const Call& next) override;
  bool starts_as_zeros(size_t output) const override;
  void set_arguments(const Addresses& addresses, const std::string& arguments) override;
  void call() override;
  std::vector<OwnOutput> finish() override;

 private:
  const PythonHost& host_;
  Device& device_;
  CaseLayout layout_;
  uint64_t model_seed_;
  int64_t slot_;
  int64_t calls_ = 0;
  std::optional<std::vector<int64_t>> zeroed_outputs_;  ///< only if it writes to the judge's
};

}  // namespace kjudge
