// Finds writes to memory that a call must leave alone, and puts them into words.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "device/device.hpp"
#include "protocol/case_layout.hpp"

namespace kjudge {

/// What a guard band holds. Reading past an input finds NaN, which spoils any result that it
/// enters. The fillers differ, so that copying one guard band into another shows.
enum class Filler : uint8_t { kInput = 0xFF, kOutput = 0xA5, kWorkspace = 0xC3 };

class MemoryWatch {
 public:
  explicit MemoryWatch(Device& device) : device_(&device) {}

  /// Fills the kGuardBytes on either side of `inner`, and watches them.
  void add_guards(Bytes inner, Filler filler, const std::string& name);
  void add_input(Bytes live, const std::byte* original, const TensorLayout& tensor);
  void add_output(Bytes live, const std::byte* capture, const TensorLayout& tensor);

  /// Throws Failure, a rule violation, for the first region that has changed.
  void check() const;

 private:
  enum class Zone { kBefore, kAfter, kInput, kOutput };
  struct Label {
    Zone zone;
    std::string name;
    int64_t element_bytes = 1;
  };

  std::string describe(const Label& label, int64_t offset) const;

  Device* device_;
  std::vector<Watched> regions_;
  std::vector<Label> labels_;
};

}  // namespace kjudge
