// Something that solves one case: a compiled module, or a PyTorch model.
#pragma once

#include "worker/call_frame.hpp"

namespace kjudge {

/// Any method may throw Failure.
class Callable {
 public:
  virtual ~Callable() = default;

  virtual size_t workspace_bytes() const = 0;

  /// Before each sample, with the device idle. Returns the word that unwritten outputs will hold.
  virtual uint32_t get_ready(const Addresses& addresses, uint32_t poison) = 0;
  /// All that is timed.
  virtual void call() = 0;
  /// After the stop event: the outputs that it allocated, if it did not write to those that it was
  /// given. They last until the next get_ready.
  virtual std::vector<View> finish() = 0;
};

}  // namespace kjudge
