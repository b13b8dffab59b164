// The memory of one case.
//
// A call sees the live tensors, at the same addresses every time. The judge keeps to its own
// copies: the originals of the inputs, and the captures of the outputs.
#pragma once

#include "worker/call_frame.hpp"

namespace kjudge {

struct BufferSizes {
  size_t judge_workspace = 0;  ///< shared by the baseline and the reference
  size_t submission_workspace = 0;
  bool guarded = true;  ///< off under a sanitizer, which needs allocations of the exact size
};

class CaseBuffers {
 public:
  /// Elements whose expected values are held at once.
  static constexpr int64_t kChunk = int64_t{1} << 22;

  static size_t bytes_needed(const Signature& signature, const BufferSizes& sizes);

  /// Throws OutOfMemory.
  CaseBuffers(Device& device, const Signature& signature, const BufferSizes& sizes);

  const std::vector<Bytes>& originals() const { return originals_; }
  const std::vector<Bytes>& inputs() const { return inputs_; }
  const std::vector<Bytes>& outputs() const { return outputs_; }
  const std::vector<Bytes>& captures() const { return captures_; }
  Bytes judge_workspace() const { return judge_workspace_; }
  Bytes submission_workspace() const { return submission_workspace_; }
  Expected* expected() const { return expected_; }

  /// Queues the originals into the live inputs, and poison into the outputs and the workspace.
  void reset(Bytes workspace, uint32_t poison);
  /// `own_outputs` are a callable's, if it did not write to ours. They must last until
  /// find_trespass.
  void capture(std::vector<View> own_outputs, bool backwards);
  /// For an input that the reference itself writes to.
  void allow_writes(size_t input);

  /// What was written that must not be, in words: an input, a guard band, or an output after its
  /// capture.
  std::optional<std::string> find_trespass();

 private:
  enum class Zone { kBefore, kAfter, kInput, kOutput };
  struct Label {
    Zone zone;
    std::string name;
    int element_bytes;
  };

  Bytes plain(size_t size);
  Bytes guarded(size_t size, uint8_t filler, const std::string& name);

  Device& device_;
  size_t guard_bytes_;
  std::vector<Buffer> buffers_;
  std::vector<Watched> watched_;
  std::vector<Label> labels_;
  std::vector<Bytes> originals_;
  std::vector<Bytes> inputs_;
  std::vector<Bytes> outputs_;
  std::vector<Bytes> captures_;
  Bytes judge_workspace_;
  Bytes submission_workspace_;
  Expected* expected_ = nullptr;
  std::vector<View> own_outputs_;
};

}  // namespace kjudge
