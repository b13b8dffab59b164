// A PyTorch model as something callable: an entry, or a reference in the baseline's place.
#pragma once

#include "worker/python_host.hpp"

namespace kjudge {

class PythonModel final : public Callable {
 public:
  PythonModel(const PythonHost& host, Device& device, Signature signature, Party party,
              int64_t slot = 0)
      : host_(host),
        device_(device),
        signature_(std::move(signature)),
        party_(party),
        slot_(slot) {}

  size_t workspace_bytes() const override { return 0; }
  uint32_t get_ready(const Addresses& addresses, uint32_t poison) override;
  void call() override;
  std::vector<View> finish() override;

 private:
  const PythonHost& host_;
  Device& device_;
  Signature signature_;
  Party party_;
  int64_t slot_;
  int64_t calls_ = 0;
};

}  // namespace kjudge
