// The submission's process. It sees each call's inputs and its own outputs, and nothing else.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "worker/call_timer.hpp"
#include "worker/memory_watch.hpp"
#include "worker/module.hpp"
#include "worker/server.hpp"

namespace kjudge {

class WorkerServer final : public Server {
 public:
  WorkerServer(const std::string& device, const kjudge_host* host)
      : Server(device, host, Party::kEntry) {}

 private:
  /// What belongs to one case.
  struct Bound {
    Bound(Device& device, const CaseLayout& layout, Descriptor memory)
        : buffers(device, layout, std::move(memory)),
          timer(device, buffers, buffers.staged_inputs()),
          workspace_guards(device) {}

    CaseBuffers buffers;
    CallTimer timer;
    std::vector<std::unique_ptr<Callable>> callables;  ///< one for each submission
    /// Two submissions share the workspace, so that neither is favoured by where it lies.
    std::optional<Buffer> guarded_workspace;
    Bytes workspace;
    MemoryWatch workspace_guards;
  };

  Reply answer(const Message& message, Descriptor socket) override;
  void load(const Load& request);
  Reply bind(const BindCase& request, const Descriptor& socket);
  std::unique_ptr<Callable> bind_submission(size_t slot, const BindCase& request);
  void allocate_workspace(size_t size, size_t spare_bytes);
  Sample take_sample(const TakeSample& request);
  Bound& bound() const;
  Callable& callable(Role role) const;

  ProblemSpec problem_;
  uint64_t model_seed_ = 0;
  /// The submission, and then the old one of a pair. One that is empty is the Python host's.
  std::vector<std::optional<Module>> loaded_;
  std::unique_ptr<Bound> bound_;
};

}  // namespace kjudge
