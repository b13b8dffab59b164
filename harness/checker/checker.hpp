// One case on the trusted side: it draws each call's inputs, and says whether the outputs are
// right.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "worker/callable.hpp"
#include "worker/case_buffers.hpp"

namespace kjudge {

/// The memory that a checker works on. A worker can reach only `shared`.
struct CheckerMemory {
  const CaseBuffers* shared = nullptr;
  std::vector<Bytes> originals;  ///< the latest call's inputs
  Bytes scratch;                 ///< of Checker::scratch_bytes()
};

/// There is one implementation for each kind of reference. Any method may throw Failure.
class Checker {
 public:
  virtual ~Checker() = default;

  /// Draws the originals. Returns a model's arguments that are not tensors.
  virtual std::string fill_inputs(uint64_t seed, const CheckerMemory& memory) = 0;
  /// Compares the captured outputs with the reference's answer for the originals.
  virtual Checked check(const CheckOutputs& call, const CheckerMemory& memory) = 0;

  // For setting a case up.
  virtual OpenedCase describe() const = 0;
  virtual std::unique_ptr<Callable> baseline() = 0;
  /// Whether the baseline is the reference itself, which needs no checking.
  virtual bool baseline_is_reference() const { return false; }
  virtual size_t scratch_bytes() const { return 0; }
  /// To the exchange for a Python entry, and to the originals of those that are inputs.
  virtual void write_weights(const CheckerMemory& /*memory*/) {}
};

}  // namespace kjudge
