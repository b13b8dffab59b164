#include "worker/python_model.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <malloc.h>

#include "protocol/failure.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// The host's allocator does not list its free blocks, but glibc can fill what it hands out. That
/// would be timed, so it is on only for a case's first calls, which are no samples.
constexpr int64_t kPerturbedCalls = 3;
constexpr uint8_t kHostPoison = 0x7B;

struct Perturbation {
  Perturbation() { ::mallopt(M_PERTURB, 0xFF - kHostPoison); }
  Perturbation(const Perturbation&) = delete;
  Perturbation& operator=(const Perturbation&) = delete;
  ~Perturbation() { ::mallopt(M_PERTURB, 0); }
};

/// Axes that follow each other in memory are merged, so that most views end with one.
View view_of(const HostTensor& tensor, const TensorSpec& spec) {
  const bool same_dtype =
      (tensor.dtype == "bool" ? "uint8" : tensor.dtype) == dtype_name(spec.dtype);
  if (tensor.shape != spec.shape || !same_dtype) {
    throw Failure(Verdict::kWrongAnswer,
                  fmt::format("{} is {} [{}], where {} [{}] is expected", spec.name, tensor.dtype,
                              fmt::join(tensor.shape, ", "), dtype_name(spec.dtype),
                              fmt::join(spec.shape, ", ")));
  }
  View view{tensor.data(), dtype_bytes(spec.dtype)};
  for (size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    const int64_t size = tensor.shape[axis];
    const int64_t stride = tensor.strides.at(axis);
    if (size == 1) continue;
    const bool follows = view.axes > 0 && view.strides[view.axes - 1] == size * stride;
    if (!follows) view.sizes[view.axes++] = 1;
    view.sizes[view.axes - 1] *= size;
    view.strides[view.axes - 1] = stride;
  }
  return view;
}

}  // namespace

uint32_t PythonModel::get_ready(const Addresses& addresses, uint32_t poison) {
  const HostAnswer answer =
      host_.ask({.action = "get_ready",
                 .slot = slot_,
                 .of_entry = party_ == Party::kEntry,
                 .inputs = describe_tensors(signature_.inputs, addresses.inputs)},
                party_);
  // PyTorch may hand the model any of these, and one may have held a right answer.
  for (const Block& block : answer.free_blocks) {
    device_.fill({reinterpret_bits<std::byte*>(block.address), static_cast<size_t>(block.size)},
                 poison);
  }
  ++calls_;
  return device_.asynchronous() ? poison : kHostPoison * 0x01010101U;
}

void PythonModel::call() {
  if (device_.asynchronous() || party_ == Party::kReference || calls_ > kPerturbedCalls)
    return host_.call(party_);
  const Perturbation perturbation;
  host_.call(party_);
}

std::vector<View> PythonModel::finish() {
  const std::vector<HostTensor> outputs = host_.ask({.action = "finish"}, party_).outputs;
  if (outputs.size() != signature_.outputs.size()) {
    throw Failure(Verdict::kWrongAnswer,
                  fmt::format("it returned {}, and the reference {}",
                              counted(std::ssize(outputs), "tensor"), signature_.outputs.size()));
  }
  std::vector<View> views(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) views[i] = view_of(outputs[i], signature_.outputs[i]);
  return views;
}

}  // namespace kjudge
