#include "worker/case_buffers.hpp"

#include <algorithm>

namespace kjudge {
namespace {

/// Places blocks one after another, aligned as cudaMalloc would align them.
struct Packing {
  size_t add(size_t size) {
    constexpr size_t kPageBytes = size_t{2} << 20;
    const size_t alignment = size > kPageBytes / 2 ? kPageBytes : 512;
    const size_t offset = (end + alignment - 1) / alignment * alignment;
    end = offset + std::max<size_t>(size, 1);
    return offset;
  }

  size_t end = 0;
};

size_t packed_bytes(const std::vector<TensorLayout>& tensors) {
  Packing packing;
  for (const TensorLayout& tensor : tensors) packing.add(static_cast<size_t>(tensor.bytes));
  return packing.end;
}

std::vector<Bytes> pack_into(Bytes room, const std::vector<TensorLayout>& tensors) {
  Packing packing;
  std::vector<Bytes> places;
  for (const TensorLayout& tensor : tensors) {
    const auto size = static_cast<size_t>(tensor.bytes);
    places.push_back({room.data + packing.add(size), size});
  }
  return places;
}

/// The outputs, and then the inputs that the reference writes to.
std::vector<TensorLayout> answers_of(const CaseLayout& layout) {
  std::vector<TensorLayout> answers = layout.outputs;
  for (const int64_t input : layout.written_inputs)
    answers.push_back(layout.inputs.at(static_cast<size_t>(input)));
  return answers;
}

size_t guard_bytes(const CaseLayout& layout) { return layout.guarded ? kGuardBytes : 0; }

/// Each input and each output with its guard bands, and then the exchange.
std::vector<size_t> block_sizes(const CaseLayout& layout) {
  std::vector<size_t> sizes;
  for (const auto* tensors : {&layout.inputs, &layout.outputs}) {
    for (const TensorLayout& tensor : *tensors)
      sizes.push_back(static_cast<size_t>(tensor.bytes) + 2 * guard_bytes(layout));
  }
  sizes.push_back(std::max({packed_bytes(layout.inputs), packed_bytes(answers_of(layout)),
                            static_cast<size_t>(layout.weights_bytes)}));
  return sizes;
}

}  // namespace

size_t CaseBuffers::bytes_needed(const CaseLayout& layout) {
  Packing packing;
  for (const size_t size : block_sizes(layout)) packing.add(size);
  return packing.end;
}

CaseBuffers::CaseBuffers(Device& device, CaseLayout layout, Descriptor existing)
    : device_(device),
      layout_(std::move(layout)),
      shared_(layout_.mirrored ? share_host_memory(bytes_needed(layout_), std::move(existing))
                               : device.share(bytes_needed(layout_), std::move(existing))) {
  Packing packing;
  std::vector<Bytes> blocks;
  for (const size_t size : block_sizes(layout_)) {
    std::byte* const place = shared_->bytes().data + packing.add(size);
    blocks.push_back(layout_.mirrored
                         ? mirrors_.emplace_back(Buffer(device, size), place).first.bytes()
                         : Bytes{place, size});
  }
  exchange_ = blocks.back();
  blocks.pop_back();
  const size_t guard = guard_bytes(layout_);
  for (const Bytes block : blocks) {
    (inputs_.size() < layout_.inputs.size() ? inputs_ : outputs_)
        .push_back({block.data + guard, block.size - 2 * guard});
  }
  staged_inputs_ = pack_into(exchange_, layout_.inputs);
  captures_ = pack_into(exchange_, answers_of(layout_));
  captured_inputs_ = inputs_;
  for (size_t i = 0; i < layout_.written_inputs.size(); ++i)
    captured_inputs_[static_cast<size_t>(layout_.written_inputs[i])] =
        captures_[outputs_.size() + i];
  captures_.resize(outputs_.size());
}

void CaseBuffers::publish() {
  device_.wait_idle();
  for (const auto& [own, mirror] : mirrors_) device_.download(mirror, own.bytes());
}

void CaseBuffers::refresh() {
  for (const auto& [own, mirror] : mirrors_) device_.upload(own.bytes(), mirror);
}

}  // namespace kjudge
