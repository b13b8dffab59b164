#include "worker/case_buffers.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace kjudge {
namespace {

/// Wider than the overshoot of a block of 1,024 threads with four 16-byte stores each.
constexpr size_t kGuardBytes = 65536;

// Reading past an input finds NaN, which spoils any result that it enters. The fillers differ, so
// that copying one guard band into another shows.
constexpr uint8_t kInputFiller = 0xFF;
constexpr uint8_t kOutputFiller = 0xA5;
constexpr uint8_t kWorkspaceFiller = 0xC3;

size_t expected_bytes(const Signature& signature) {
  int64_t largest = 0;
  for (const TensorSpec& output : signature.outputs) largest = std::max(largest, output.elements());
  return static_cast<size_t>(std::min(largest, CaseBuffers::kChunk)) * sizeof(Expected);
}

}  // namespace

size_t CaseBuffers::bytes_needed(const Signature& signature, const BufferSizes& sizes) {
  const size_t guarded = signature.inputs.size() + signature.outputs.size() + 1;
  return 2 * signature.bytes() + expected_bytes(signature) + 2 * guarded * kGuardBytes +
         sizes.judge_workspace + sizes.submission_workspace;
}

CaseBuffers::CaseBuffers(Device& device, const Signature& signature, const BufferSizes& sizes)
    : device_(device), guard_bytes_(sizes.guarded ? kGuardBytes : 0) {
  for (const TensorSpec& input : signature.inputs) {
    originals_.push_back(plain(input.bytes()));
    inputs_.push_back(guarded(input.bytes(), kInputFiller, "input " + input.name));
    watched_.push_back({inputs_.back(), originals_.back().data});
    labels_.push_back({Zone::kInput, input.name, dtype_bytes(input.dtype)});
  }
  for (const TensorSpec& output : signature.outputs) {
    captures_.push_back(plain(output.bytes()));
    outputs_.push_back(guarded(output.bytes(), kOutputFiller, "output " + output.name));
    watched_.push_back({outputs_.back(), captures_.back().data});
    labels_.push_back({Zone::kOutput, output.name, dtype_bytes(output.dtype)});
  }
  submission_workspace_ =
      guarded(sizes.submission_workspace, kWorkspaceFiller,
              fmt::format("its workspace of {} bytes", sizes.submission_workspace));
  judge_workspace_ = plain(sizes.judge_workspace);
  expected_ = reinterpret_cast<Expected*>(plain(expected_bytes(signature)).data);
}

Bytes CaseBuffers::plain(size_t size) { return buffers_.emplace_back(device_, size).bytes(); }

Bytes CaseBuffers::guarded(size_t size, uint8_t filler, const std::string& name) {
  std::byte* const start = plain(size + 2 * guard_bytes_).data + guard_bytes_;
  for (const Zone zone : {Zone::kBefore, Zone::kAfter}) {
    const Bytes band{zone == Zone::kBefore ? start - guard_bytes_ : start + size, guard_bytes_};
    device_.fill(band, filler * 0x01010101U);
    watched_.push_back({band, nullptr, filler});
    labels_.push_back({zone, name, 1});
  }
  return {start, size};
}

void CaseBuffers::reset(Bytes workspace, uint32_t poison) {
  for (size_t i = 0; i < inputs_.size(); ++i) device_.copy(inputs_[i], originals_[i].data, false);
  for (const Bytes output : outputs_) device_.fill(output, poison);
  device_.fill(workspace, poison);
}

void CaseBuffers::capture(std::vector<View> own_outputs, bool backwards) {
  own_outputs_ = std::move(own_outputs);
  for (size_t i = 0; i < outputs_.size(); ++i) {
    if (own_outputs_.empty()) {
      device_.copy(captures_[i], outputs_[i].data, backwards);
    } else {
      device_.gather(own_outputs_[i], captures_[i], backwards);
    }
  }
}

void CaseBuffers::allow_writes(size_t input) {
  for (Watched& region : watched_) {
    if (region.original == originals_.at(input).data) region.bytes.size = 0;
  }
}

std::optional<std::string> CaseBuffers::find_trespass() {
  // The second look at a callable's own outputs goes through ours, which it has not used.
  for (size_t i = 0; i < own_outputs_.size(); ++i)
    device_.gather(own_outputs_[i], outputs_[i], false);
  const std::vector<int64_t> offsets = device_.find_changes(watched_);
  const auto found = std::ranges::find_if(offsets, [](int64_t offset) { return offset >= 0; });
  if (found == offsets.end()) return std::nullopt;
  const auto& [zone, name, element_bytes] = labels_[static_cast<size_t>(found - offsets.begin())];
  const int64_t at = *found / element_bytes;
  if (zone == Zone::kBefore) {
    return fmt::format("it wrote {} bytes before the start of {}",
                       kGuardBytes - static_cast<size_t>(at), name);
  }
  if (zone == Zone::kAfter) {
    return fmt::format("it wrote past the end of {}, starting {} bytes beyond it", name, at);
  }
  if (zone == Zone::kInput) {
    return fmt::format("it changed input {}, which is read-only, at element {}", name, at);
  }
  return fmt::format("output {} was still being written after the call had ended; {}", name,
                     device_.asynchronous() ? "make the default stream wait for every other stream"
                                            : "join every thread before the call returns");
}

}  // namespace kjudge
