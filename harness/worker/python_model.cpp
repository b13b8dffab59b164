#include "worker/python_model.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <malloc.h>

#include <algorithm>

#include "protocol/call_arguments.hpp"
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

/// glibc sets these limits by what a process has freed so far. So the checker's baseline would
/// reuse its pages, while the same model in a fresh worker faulted them in on every call.
void keep_freed_pages() {
  ::mallopt(M_MMAP_THRESHOLD, 32 << 20);  // the most that glibc takes
  ::mallopt(M_TRIM_THRESHOLD, 256 << 20);
}

/// A shape that depends on the data need only fit here. The checker compares it.
void check_layout(const HostTensor& tensor, const TensorLayout& wanted, bool shapes_vary) {
  const bool fits = shapes_vary
                        ? tensor.shape.size() == wanted.shape.size() &&
                              element_count(tensor.shape) * wanted.element_bytes <= wanted.bytes
                        : tensor.shape == wanted.shape;
  if (fits && tensor.dtype == wanted.dtype) return;
  throw Failure(
      Verdict::kWrongAnswer,
      fmt::format("{} is {} [{}], where {} [{}] is expected{}", wanted.name, tensor.dtype,
                  fmt::join(tensor.shape, ", "), wanted.dtype, fmt::join(wanted.shape, ", "),
                  shapes_vary ? ", or as the data make it" : ""));
}

/// Axes that follow each other in memory are merged, so that most views end with one.
View view_of(const HostTensor& tensor, int64_t element_bytes) {
  View view{reinterpret_bits<const std::byte*>(tensor.address), static_cast<int>(element_bytes)};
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

PythonModel::PythonModel(const PythonHost& host, Device& device, CaseLayout layout,
                         uint64_t model_seed, int64_t slot)
    : host_(host),
      device_(device),
      layout_(std::move(layout)),
      model_seed_(model_seed),
      slot_(slot) {
  if (!device_.asynchronous()) keep_freed_pages();
}

uint32_t PythonModel::get_ready(const Call& next) {
  const HostAnswer answer = host_.ask(
      {.action = "get_ready", .random_seed = random_seed(model_seed_, next), .slot = slot_});
  // PyTorch may hand the model any of these blocks, and one may have held a right answer.
  for (const Block& block : answer.free_blocks) {
    device_.fill({reinterpret_bits<std::byte*>(block.address), static_cast<size_t>(block.size)},
                 next.poison);
  }
  device_.wait_idle();
  ++calls_;
  zeroed_outputs_ = answer.zeroed_outputs;
  return device_.asynchronous() || zeroed_outputs_ ? next.poison : kHostPoison * 0x01010101U;
}

bool PythonModel::starts_as_zeros(size_t output) const {
  return zeroed_outputs_ && std::ranges::count(*zeroed_outputs_, static_cast<int64_t>(output)) > 0;
}

void PythonModel::set_arguments(const Addresses& addresses, const std::string& arguments) {
  host_.ask({.action = "set_arguments",
             .slot = slot_,
             .arguments = parse_arguments(arguments).packed,
             .inputs = describe_tensors(layout_.arguments(), addresses.inputs),
             .outputs = describe_tensors(layout_.outputs, addresses.outputs)});
}

void PythonModel::call() {
  if (device_.asynchronous() || host_.party() == Party::kReference || calls_ > kPerturbedCalls)
    return host_.call();
  const Perturbation perturbation;
  host_.call();
}

std::vector<OwnOutput> PythonModel::finish() {
  const std::vector<HostTensor> tensors = host_.ask({.action = "finish"}).outputs;
  if (tensors.size() != layout_.outputs.size()) {
    throw Failure(Verdict::kWrongAnswer,
                  fmt::format("it returned {}, and the reference {}",
                              counted(std::ssize(tensors), "tensor"), layout_.outputs.size()));
  }
  std::vector<OwnOutput> outputs(tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i) {
    check_layout(tensors[i], layout_.outputs[i], layout_.shapes_vary);
    outputs[i] = {view_of(tensors[i], layout_.outputs[i].element_bytes), tensors[i].shape};
  }
  return outputs;
}

}  // namespace kjudge
