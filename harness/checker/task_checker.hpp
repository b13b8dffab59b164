// A case of a native task.
#pragma once

#include "checker/checker.hpp"
#include "protocol/messages.hpp"
#include "support/shared_library.hpp"

namespace kjudge {

class TaskProblem final : public Problem {
 public:
  TaskProblem(Device& device, const CaseJob& job);

  const Signature& signature() const override { return geometry_.signature; }
  std::unique_ptr<Callable> baseline() override;
  size_t workspace_bytes() const override;
  Tolerance tolerance() const override { return spec_.tolerance.value_or(Tolerance()); }
  void draw_inputs(uint64_t seed, const std::vector<Bytes>& inputs) override;
  void prepare(const CaseBuffers& stage) override;
  void expect(size_t output, int64_t first, int64_t count, Expected* expected) override;

 private:
  Device& device_;
  Case spec_;
  Geometry geometry_;
  SharedLibrary reference_;
  std::filesystem::path baseline_;
  std::unique_ptr<CallFrame> frame_;
};

}  // namespace kjudge
