#include "worker/module.hpp"

#include <fmt/core.h>

#include "protocol/call_arguments.hpp"
#include "protocol/failure.hpp"
#include "support/shared_library.hpp"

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

void check_status(int status, const CallFrame& frame) {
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

}  // namespace

class Module::Bound final : public Callable {
 public:
  Bound(const Module& module, Signature signature, Params params, void* stream)
      : module_(module),
        signature_(std::move(signature)),
        params_(std::move(params)),
        stream_(stream) {
    if (module.workspace_bytes_ == nullptr) return;
    const CallFrame frame(signature_, params_, {}, stream_);
    workspace_bytes_ =
        catching("kj_workspace_bytes", [&] { return module.workspace_bytes_(frame.get()); });
  }

  size_t workspace_bytes() const override { return workspace_bytes_; }

  void set_arguments(const Addresses& addresses, const std::string& arguments) override {
    frame_ = std::make_unique<CallFrame>(
        signature_, parse_arguments(arguments).params.value_or(params_), addresses, stream_);
  }

  void call() override {
    check_status(
        catching("kj_solve", [&] { return static_cast<int>(module_.solve_(frame_->get())); }),
        *frame_);
  }

 private:
  Module module_;
  Signature signature_;
  Params params_;
  void* stream_;
  size_t workspace_bytes_ = 0;  ///< asked once, since the first answer is what is allocated
  std::unique_ptr<CallFrame> frame_;
};

Module::Module(const std::filesystem::path& path) {
  const SharedLibrary library(path);
  solve_ = library.find<decltype(kj_solve)>("kj_solve");
  workspace_bytes_ = library.find<decltype(kj_workspace_bytes)>("kj_workspace_bytes");
  if (solve_ == nullptr) {
    throw MachineError(
        "it does not define kj_solve; include <kjudge.h>, and outside any namespace define "
        "kj_status kj_solve(const kj_call* call)");
  }
}

std::unique_ptr<Callable> Module::bind(const Signature& signature, const Params& params,
                                       void* stream) const {
  return std::make_unique<Bound>(*this, signature, params, stream);
}

}  // namespace kjudge
