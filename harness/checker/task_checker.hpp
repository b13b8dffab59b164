// The checker of a contract whose reference is a compiled module, with a bound for each element.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "checker/checker.hpp"
#include "support/shared_library.hpp"

namespace kjudge {

class TaskChecker final : public Checker {
 public:
  TaskChecker(Device& device, const ProblemSpec& problem, const Case& spec);

  std::string fill_inputs(uint64_t seed, const CheckerMemory& memory) override;
  Checked check(const CheckOutputs& call, const CheckerMemory& memory) override;

  OpenedCase describe() const override;
  std::unique_ptr<Callable> baseline() override;
  size_t scratch_bytes() const override;

  const Signature& signature() const { return geometry_.signature; }
  /// Gives the reference the originals. Once for each set of inputs, before `expect`.
  void prepare(const CheckerMemory& memory);
  /// What the reference says of `count` elements of an output. It lies in the scratch memory.
  const Expected* expect(size_t output, int64_t first, int64_t count);

 private:
  /// Elements whose expected values are held at once.
  static constexpr int64_t kChunk = int64_t{1} << 22;

  size_t expected_bytes() const;
  Tally compare(size_t output, Bytes capture, uint32_t poison);
  FailureReport explain(size_t output, Bytes capture, const Tally& tally, const Call& call);

  Device& device_;
  Case spec_;
  Geometry geometry_;
  SharedLibrary reference_;
  std::string baseline_;
  std::unique_ptr<CallFrame> frame_;
  Expected* expected_ = nullptr;
};

}  // namespace kjudge
