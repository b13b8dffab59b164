// The memory of one case that the checker and the worker both see.
//
// A call works on the live inputs and outputs, at the same addresses every time. The exchange
// carries a call's inputs to the worker, and then the captures of its outputs back. The worker
// copies the inputs into place behind the timer's hold, so work that escapes the stream finds
// stale ones.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "device/device.hpp"
#include "protocol/case_layout.hpp"

namespace kjudge {

/// Wider than the overshoot of a block of 1,024 threads with four 16-byte stores each.
inline constexpr size_t kGuardBytes = 65536;

class CaseBuffers {
 public:
  static size_t bytes_needed(const CaseLayout& layout);

  /// New memory, or with a descriptor, the checker's. Throws OutOfMemory or CannotShare.
  CaseBuffers(Device& device, CaseLayout layout, Descriptor existing);

  const CaseLayout& layout() const { return layout_; }
  int descriptor() const { return shared_->descriptor(); }

  const std::vector<Bytes>& inputs() const { return inputs_; }
  const std::vector<Bytes>& outputs() const { return outputs_; }
  Bytes exchange() const { return exchange_; }
  // These two overlap, in the exchange.
  const std::vector<Bytes>& staged_inputs() const { return staged_inputs_; }
  const std::vector<Bytes>& captures() const { return captures_; }
  /// The inputs as the timer's end found them. One that must not be written is the live one.
  const std::vector<Bytes>& captured_inputs() const { return captured_inputs_; }

  /// Waits until the other process can see what this one has written.
  void publish();
  /// Takes in what the other process has published.
  void refresh();

 private:
  Device& device_;
  CaseLayout layout_;
  std::unique_ptr<SharedMemory> shared_;
  /// Only if the layout is mirrored: this process's allocations, and their places in `shared_`.
  std::vector<std::pair<Buffer, std::byte*>> mirrors_;
  std::vector<Bytes> inputs_;
  std::vector<Bytes> outputs_;
  Bytes exchange_;
  std::vector<Bytes> staged_inputs_;
  std::vector<Bytes> captures_;
  std::vector<Bytes> captured_inputs_;
};

}  // namespace kjudge
