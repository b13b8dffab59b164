#include "checker/output_check.hpp"

#include "checker/mismatch.hpp"
#include "protocol/failure.hpp"

namespace kjudge {
namespace {

/// The poison's bits in one element. Each poison's two halves are equal.
uint64_t poison_bits(uint32_t poison, kj_dtype dtype) {
  const uint64_t twice = uint64_t{poison} << 32 | poison;
  return twice >> (64 - 8 * dtype_bytes(dtype));
}

struct OutputCheck {
  Device& device;
  Problem& problem;
  const CaseBuffers& stage;
  size_t output;
  uint32_t poison;

  const TensorSpec& spec() const { return problem.signature().outputs[output]; }

  Tally tally() const {
    Tally total;
    for (int64_t first = 0; first < spec().elements(); first += CaseBuffers::kChunk) {
      const int64_t count = std::min(CaseBuffers::kChunk, spec().elements() - first);
      problem.expect(output, first, count, stage.expected());
      total.merge(device.compare(
          {stage.captures()[output].data, spec().dtype, first, count, stage.expected(),
           problem.tolerance(), poison_bits(poison, spec().dtype),
           spec().shape.empty() ? 1 : spec().shape.back(), problem.plain_output(output)}));
    }
    return total;
  }

  Failure explain(const Tally& tally, int64_t call) const {
    const kj_dtype dtype = spec().dtype;
    problem.expect(output, tally.first_wrong, 1, stage.expected());
    Expected stated{};
    device.download(&stated, {reinterpret_cast<std::byte*>(stage.expected()), sizeof stated});
    uint64_t bits = 0;
    device.download(&bits, {stage.captures()[output].data + tally.first_wrong * dtype_bytes(dtype),
                            static_cast<size_t>(dtype_bytes(dtype))});
    const Expected expected = resolve(stated, dtype, problem.tolerance());
    const Mismatch mismatch{.output = spec().name,
                            .call = call,
                            .index = coordinates(tally.first_wrong, spec().shape),
                            .got = value_of(bits, dtype),
                            .expected = expected.value,
                            .bound = expected.bound,
                            .wrong_elements = tally.wrong,
                            .elements = spec().elements(),
                            .pattern = find_pattern(tally, spec().shape),
                            .smallest_shape = {}};
    return {Verdict::kWrongAnswer, describe_mismatch(mismatch, bits == poison_bits(poison, dtype)),
            mismatch};
  }
};

}  // namespace

Check check_outputs(Device& device, Problem& problem, const CaseBuffers& stage, uint32_t poison,
                    int64_t call) {
  problem.prepare(stage);
  Check found;
  for (size_t output = 0; output < problem.signature().outputs.size(); ++output) {
    const OutputCheck check{device, problem, stage, output, poison};
    const Tally tally = check.tally();
    found.tally.merge(tally);
    if (found.failure) continue;
    if (tally.wrong > 0) {
      found.failure = check.explain(tally, call);
    } else if (tally.undefined > 0) {
      found.failure =
          Failure(Verdict::kSkipped,
                  "these inputs lie outside the task's contract (a float32 sum overflows, or a "
                  "divisor is zero), so no answer is right or wrong");
    }
  }
  return found;
}

}  // namespace kjudge
