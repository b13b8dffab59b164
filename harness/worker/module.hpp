// A compiled submission: ours or anyone's.
#pragma once

#include <filesystem>

#include "worker/callable.hpp"

namespace kjudge {

class Module {
 public:
  /// Throws MachineError if it cannot be loaded, or has no kj_solve. It stays loaded for good.
  explicit Module(const std::filesystem::path& path);

  std::unique_ptr<Callable> bind(const Signature& signature, const Params& params,
                                 void* stream) const;

 private:
  class Bound;

  decltype(kj_solve)* solve_;
  decltype(kj_workspace_bytes)* workspace_bytes_;
};

}  // namespace kjudge
