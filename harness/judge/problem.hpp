// One case as the judge sees it: tensors, a way to draw inputs, and the right answer for them.
#pragma once

#include "judge/call_frame.hpp"
#include "support/shared_library.hpp"
#include "tasks/case.hpp"

namespace kjudge {

class Problem {
 public:
  Problem(Device& device, const Task& task, const Case& spec);

  const Signature& signature() const { return geometry_.signature; }
  const Params& params() const { return spec_.params; }
  Tolerance tolerance() const { return spec_.tolerance.value_or(Tolerance()); }

  void draw_inputs(uint64_t seed, const std::vector<Bytes>& inputs) const;

  /// The workspace that the reference needs.
  size_t workspace_bytes() const;
  /// Once per set of inputs, before `expect`.
  void prepare(const CallFrame& frame) const;
  void expect(const CallFrame& frame, size_t output, int64_t first, int64_t count,
              Expected* expected) const;

 private:
  Device& device_;
  Case spec_;
  Geometry geometry_;
  SharedLibrary reference_;
};

}  // namespace kjudge
