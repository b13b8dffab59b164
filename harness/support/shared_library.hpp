// A loaded shared library.
#pragma once

#include <dlfcn.h>

#include <cfenv>
#include <filesystem>

#include "support/errors.hpp"

namespace kjudge {

/// Puts the floating-point modes back. Code built with -ffast-math may flush denormals to zero
/// for the whole thread, which would change the judge's own arithmetic.
class FloatModeGuard {
 public:
  FloatModeGuard() { std::fegetenv(&saved_); }
  FloatModeGuard(const FloatModeGuard&) = delete;
  FloatModeGuard& operator=(const FloatModeGuard&) = delete;
  ~FloatModeGuard() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

/// Never unloaded: threads that the library started may still be running its code.
class SharedLibrary {
 public:
  /// Its symbols stay private, so it cannot replace the judge's clock or another module's code.
  explicit SharedLibrary(const std::filesystem::path& path) {
    const FloatModeGuard guard;
    handle_ = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ == nullptr) throw MachineError(::dlerror());
  }

  /// Null if the library does not define it.
  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(::dlsym(handle_, name));
  }

  template <class Function>
  Function* require(const char* name) const {
    auto* function = find<Function>(name);
    if (function == nullptr) throw MachineError(std::string("it does not define ") + name);
    return function;
  }

 private:
  void* handle_;
};

}  // namespace kjudge
