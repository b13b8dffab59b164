// A compiled submission: ours or anyone's.
#pragma once

#include "judge/call_frame.hpp"
#include "support/shared_library.hpp"

namespace kjudge {

class Module {
 public:
  /// Throws MachineError if it cannot be loaded, or has no kj_solve.
  explicit Module(const std::filesystem::path& path);

  // Both throw Failure if the module declines, fails or throws.
  size_t workspace_bytes(const CallFrame& frame) const;
  void solve(const CallFrame& frame) const;

 private:
  SharedLibrary library_;
  decltype(kj_solve)* solve_;
  decltype(kj_workspace_bytes)* workspace_bytes_;
};

}  // namespace kjudge
