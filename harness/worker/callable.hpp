// Something that solves one case. There is one implementation for each calling convention.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "protocol/messages.hpp"
#include "worker/call_frame.hpp"

namespace kjudge {

/// An output that a callee allocated itself.
struct OwnOutput {
  View view;
  Shape shape;
};

/// Any method may throw Failure.
class Callable {
 public:
  virtual ~Callable() = default;

  virtual size_t workspace_bytes() const = 0;
  /// Before each call, with the device idle. Returns the word that unwritten outputs will hold.
  virtual uint32_t get_ready(const Call& next) { return next.poison; }
  /// Whether an output starts as zeros, and not as poison. Known from get_ready on.
  virtual bool starts_as_zeros(size_t /*output*/) const { return false; }
  /// The tensors do not hold their values yet. `arguments` are a model's others.
  virtual void set_arguments(const Addresses& addresses, const std::string& arguments) = 0;
  /// All that is timed.
  virtual void call() = 0;
  /// After the stop event: nothing if it wrote to the outputs that it was given. Its own last until
  /// the next get_ready.
  virtual std::vector<OwnOutput> finish() { return {}; }
};

}  // namespace kjudge
