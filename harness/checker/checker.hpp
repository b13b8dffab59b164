// One case as the judge sees it: tensors, a way to draw inputs, and the right answer for them.
#pragma once

#include "record/record.hpp"
#include "worker/callable.hpp"
#include "worker/case_buffers.hpp"

namespace kjudge {

/// Any method may throw Failure.
class Problem {
 public:
  virtual ~Problem() = default;

  virtual const Signature& signature() const = 0;
  virtual std::unique_ptr<Callable> baseline() = 0;
  /// The workspace that the reference needs.
  virtual size_t workspace_bytes() const { return 0; }
  virtual Tolerance tolerance() const { return {}; }

  /// Once, before any call. It may add warnings to the result.
  virtual void calibrate(CaseBuffers& /*stage*/, CaseResult& /*result*/) {}

  virtual void draw_inputs(uint64_t seed, const std::vector<Bytes>& inputs) = 0;
  /// Once per set of inputs, before `expect`. The inputs are the stage's originals.
  virtual void prepare(const CaseBuffers& stage) = 0;
  virtual void expect(size_t output, int64_t first, int64_t count, Expected* expected) = 0;
  /// The reference's output in the output's own dtype, where there is one.
  virtual const void* plain_output(size_t /*output*/) const { return nullptr; }
};

}  // namespace kjudge
