#include "checker/task_checker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "checker/mismatch.hpp"
#include "worker/module.hpp"

namespace kjudge {
namespace {

std::string library_of(const ProblemSpec& problem, std::string_view role, const Device& device) {
  const ModuleSpec* module = problem.module(role, device.environment().device);
  if (module == nullptr) throw MachineError(fmt::format("{} has no {}", problem.name, role));
  return module->library;
}

/// The poison's bits in one element. Each poison's two halves are equal.
uint64_t poison_bits(uint32_t poison, kj_dtype dtype) {
  const uint64_t twice = uint64_t{poison} << 32 | poison;
  return twice >> (64 - 8 * dtype_bytes(dtype));
}

}  // namespace

TaskChecker::TaskChecker(Device& device, const ProblemSpec& problem, const Case& spec)
    : device_(device),
      spec_(spec),
      geometry_(case_geometry(contract_of(problem), spec)),
      reference_(library_of(problem, "reference", device)),
      baseline_(library_of(problem, "baseline", device)) {}

OpenedCase TaskChecker::describe() const {
  OpenedCase opened{.layout = layout_of(signature())};
  const TensorLayout* narrowest = nullptr;
  for (const TensorLayout& input : opened.layout.inputs) {
    if (input.dtype.find("float") == std::string::npos) continue;
    if (narrowest == nullptr || input.element_bytes < narrowest->element_bytes) narrowest = &input;
  }
  if (geometry_.flops && narrowest != nullptr)
    opened.arithmetic = {*geometry_.flops, narrowest->dtype};
  return opened;
}

std::unique_ptr<Callable> TaskChecker::baseline() {
  return Module(baseline_).bind(signature(), spec_.params, device_.stream());
}

/// Rounded up, so that the reference's workspace after it is aligned.
size_t TaskChecker::expected_bytes() const {
  int64_t largest = 0;
  for (const TensorSpec& output : signature().outputs)
    largest = std::max(largest, output.elements());
  return static_cast<size_t>(divide_up(std::min(largest, kChunk), 16)) * 16 * sizeof(Expected);
}

size_t TaskChecker::scratch_bytes() const {
  auto* workspace_bytes = reference_.find<decltype(kj_workspace_bytes)>("kj_workspace_bytes");
  if (workspace_bytes == nullptr) return expected_bytes();
  return expected_bytes() +
         workspace_bytes(CallFrame(signature(), spec_.params, {}, device_.stream()).get());
}

std::string TaskChecker::fill_inputs(uint64_t seed, const CheckerMemory& memory) {
  for (size_t i = 0; i < memory.originals.size(); ++i)
    device_.generate(input_recipe(geometry_, spec_, i, seed), memory.originals[i].data);
  return "";
}

void TaskChecker::prepare(const CheckerMemory& memory) {
  expected_ = reinterpret_cast<Expected*>(memory.scratch.data);
  const Bytes workspace{memory.scratch.data + expected_bytes(),
                        memory.scratch.size - expected_bytes()};
  frame_ = std::make_unique<CallFrame>(
      signature(), spec_.params, Addresses{memory.originals, {}, workspace}, device_.stream());
  auto* function = reference_.find<decltype(kj_reference_prepare)>("kj_reference_prepare");
  if (function != nullptr) function(frame_->get());
}

const Expected* TaskChecker::expect(size_t output, int64_t first, int64_t count) {
  reference_.require<decltype(kj_reference_expect)>("kj_reference_expect")(
      frame_->get(), static_cast<int32_t>(output), first, count, expected_);
  return expected_;
}

Tally TaskChecker::compare(size_t output, Bytes capture, uint32_t poison) {
  const TensorSpec& tensor = signature().outputs[output];
  Tally total;
  for (int64_t first = 0; first < tensor.elements(); first += kChunk) {
    const int64_t count = std::min(kChunk, tensor.elements() - first);
    total.merge(
        device_.compare({capture.data, tensor.dtype, first, count, expect(output, first, count),
                         spec_.tolerance.value_or(Tolerance()), poison_bits(poison, tensor.dtype),
                         tensor.shape.empty() ? 1 : tensor.shape.back()}));
  }
  return total;
}

FailureReport TaskChecker::explain(size_t output, Bytes capture, const Tally& tally,
                                   const Call& call) {
  const TensorSpec& tensor = signature().outputs[output];
  expect(output, tally.first_wrong, 1);
  Expected stated{};
  device_.download(&stated, {reinterpret_cast<std::byte*>(expected_), sizeof stated});
  uint64_t bits = 0;
  const int size = dtype_bytes(tensor.dtype);
  device_.download(&bits, {capture.data + tally.first_wrong * size, static_cast<size_t>(size)});

  const Expected expected = resolve(stated, tensor.dtype, spec_.tolerance.value_or(Tolerance()));
  WrongOutput wrong{.output = tensor.name,
                    .shape = tensor.shape,
                    .element_bytes = size,
                    .tally = tally,
                    .got = value_of(bits, tensor.dtype),
                    .expected = expected.value,
                    .bound = expected.bound,
                    .first_unwritten = bits == poison_bits(call.poison, tensor.dtype)};
  if (tensor.dtype == KJ_INT64 && stated.bound == Expected::kExactBits) {
    wrong.got_text = std::to_string(static_cast<int64_t>(bits));
    wrong.expected_text = std::to_string(reinterpret_bits<int64_t>(stated.value));
  }
  return wrong_answer(wrong, call.number);
}

Checked TaskChecker::check(const CheckOutputs& call, const CheckerMemory& memory) {
  prepare(memory);
  Checked found;
  for (size_t output = 0; output < signature().outputs.size(); ++output) {
    const Bytes capture = memory.shared->captures()[output];
    const Tally tally = compare(output, capture, call.call.poison);
    found.tally.merge(tally);
    if (found.failure) continue;
    if (tally.wrong > 0) {
      found.failure = explain(output, capture, tally, call.call);
    } else if (tally.undefined > 0) {
      found.failure = {Verdict::kSkipped,
                       "these inputs lie outside the task's contract (a float32 sum overflows, or "
                       "a divisor is zero), so no answer is right or wrong"};
    }
  }
  return found;
}

}  // namespace kjudge
