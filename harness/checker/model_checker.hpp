// A problem that a PyTorch reference defines, on one variant of its inputs.
#pragma once

#include "checker/checker.hpp"
#include "checker/derived_bound.hpp"
#include "worker/python_host.hpp"

namespace kjudge {

class ModelProblem final : public Problem {
 public:
  /// The host has opened the reference. This runs it once, to learn its tensors.
  ModelProblem(const PythonHost& host, Device& device, std::string variant, uint64_t seed);

  const Signature& signature() const override { return signature_; }
  std::unique_ptr<Callable> baseline() override;
  void calibrate(CaseBuffers& stage, CaseResult& result) override;
  void draw_inputs(uint64_t seed, const std::vector<Bytes>& inputs) override;
  void prepare(const CaseBuffers& stage) override;
  void expect(size_t output, int64_t first, int64_t count, Expected* expected) override;
  const void* plain_output(size_t output) const override { return answer_.outputs[output].data(); }

 private:
  struct Bound {
    double share = 0;
    double scale = 0;
    OwnError own;
    int64_t values_seen = 0;
  };

  HostAnswer ask_reference(const HostRequest& request) const;

  void evaluate(const CaseBuffers& stage);
  Values plain(size_t output) const;
  Values exact(size_t output) const;
  Nearness nearness(size_t output) const;
  Tally compare(const CaseBuffers& stage, size_t output, const void* values,
                const Nearness& near) const;
  Tally compare_zeros(const CaseBuffers& stage, size_t output, const Nearness& near) const;
  void keep_outputs(const CaseBuffers& stage) const;
  std::vector<double> sample(const CaseBuffers& stage, size_t output) const;
  void measure(const CaseBuffers& stage);
  bool knows_enough() const;
  void check_repeatable(const CaseBuffers& stage);
  void warn_if_weak(const CaseBuffers& stage, CaseResult& result);

  const PythonHost& host_;
  Device& device_;
  std::string variant_;
  uint64_t seed_;
  Signature signature_;
  HostAnswer answer_;  ///< for the latest inputs
  std::vector<Bound> bounds_;
};

}  // namespace kjudge
