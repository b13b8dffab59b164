#include "judge/module.hpp"

#include <fmt/core.h>

#include "judge/failure.hpp"

namespace kjudge {
namespace {

template <class Body>
auto catching(std::string_view function, Body body) {
  try {
    return body();
  } catch (const std::bad_alloc& error) {
    throw Failure(Verdict::kMemoryLimit,
                  fmt::format("{} ran out of memory: {}", function, error.what()));
  } catch (const std::exception& error) {
    throw Failure(Verdict::kRuntimeError,
                  fmt::format("{} threw: {:.1000}", function, error.what()));
  } catch (...) {
    throw Failure(Verdict::kRuntimeError, fmt::format("{} threw an exception", function));
  }
}

}  // namespace

Module::Module(const std::filesystem::path& path)
    : library_(path),
      solve_(library_.find<decltype(kj_solve)>("kj_solve")),
      workspace_bytes_(library_.find<decltype(kj_workspace_bytes)>("kj_workspace_bytes")) {
  if (solve_ == nullptr) {
    throw MachineError(
        "it does not define kj_solve; include <kjudge.h>, and outside any namespace define "
        "kj_status kj_solve(const kj_call* call)");
  }
}

size_t Module::workspace_bytes(const CallFrame& frame) const {
  if (workspace_bytes_ == nullptr) return 0;
  return catching("kj_workspace_bytes", [&] { return workspace_bytes_(frame.get()); });
}

void Module::solve(const CallFrame& frame) const {
  const int status = catching("kj_solve", [&] { return static_cast<int>(solve_(frame.get())); });
  if (status == KJ_OK) return;
  const std::string reason = frame.message().empty() ? "" : ": " + frame.message();
  if (status == KJ_UNSUPPORTED) {
    throw Failure(Verdict::kUnsupported, "kj_solve declined the case" + reason);
  }
  throw Failure(Verdict::kRuntimeError,
                status == KJ_FAILED
                    ? "kj_solve failed" + reason
                    : fmt::format("kj_solve returned {}, which is not a kj_status", status));
}

}  // namespace kjudge
