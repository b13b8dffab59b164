#include "worker/memory_watch.hpp"

#include <fmt/core.h>

#include "protocol/failure.hpp"
#include "worker/case_buffers.hpp"

namespace kjudge {

void MemoryWatch::add_guards(Bytes inner, Filler filler, const std::string& name) {
  const auto byte = static_cast<uint8_t>(filler);
  for (const Zone zone : {Zone::kBefore, Zone::kAfter}) {
    const Bytes band{zone == Zone::kBefore ? inner.data - kGuardBytes : inner.data + inner.size,
                     kGuardBytes};
    device_->fill(band, byte * 0x01010101U);
    regions_.push_back({band, nullptr, byte});
    labels_.push_back({zone, name});
  }
}

void MemoryWatch::add_input(Bytes live, const std::byte* original, const TensorLayout& tensor) {
  regions_.push_back({live, original});
  labels_.push_back({Zone::kInput, tensor.name, tensor.element_bytes});
}

void MemoryWatch::add_output(Bytes live, const std::byte* capture, const TensorLayout& tensor) {
  regions_.push_back({live, capture});
  labels_.push_back({Zone::kOutput, tensor.name});
}

std::string MemoryWatch::describe(const Label& label, int64_t offset) const {
  if (label.zone == Zone::kBefore) {
    return fmt::format("it wrote {} bytes before the start of {}",
                       kGuardBytes - static_cast<size_t>(offset), label.name);
  }
  if (label.zone == Zone::kAfter) {
    return fmt::format("it wrote past the end of {}, starting {} bytes beyond it", label.name,
                       offset);
  }
  if (label.zone == Zone::kInput) {
    return fmt::format("it changed input {}, which is read-only, at element {}", label.name,
                       offset / label.element_bytes);
  }
  return fmt::format("output {} was still being written after the call had ended; {}", label.name,
                     device_->asynchronous() ? "make the default stream wait for every other stream"
                                             : "join every thread before the call returns");
}

void MemoryWatch::check() const {
  if (regions_.empty()) return;
  const std::vector<int64_t> offsets = device_->find_changes(regions_);
  for (size_t i = 0; i < offsets.size(); ++i) {
    if (offsets[i] >= 0) throw Failure(Verdict::kRuleViolation, describe(labels_[i], offsets[i]));
  }
}

}  // namespace kjudge
