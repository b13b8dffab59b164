// The trusted process. It holds the seeds, the reference, the baseline and the comparison, and
// never loads a submission.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "checker/checker.hpp"
#include "worker/call_timer.hpp"
#include "worker/memory_watch.hpp"
#include "worker/server.hpp"

namespace kjudge {

class CheckerServer final : public Server {
 public:
  CheckerServer(const std::string& device, const kjudge_host* host);

 private:
  /// What belongs to one case.
  struct Open {
    uint64_t seed = 0;
    std::unique_ptr<Checker> checker;
    std::unique_ptr<Callable> baseline;
    std::unique_ptr<CaseBuffers> buffers;
    std::vector<Buffer> own_buffers;
    CheckerMemory memory;
    std::unique_ptr<CallTimer> timer;
    std::unique_ptr<MemoryWatch> watch;  ///< of the guard bands and the read-only inputs

    // Of the latest call.
    bool made_here = false;
    bool checked = false;
    std::vector<Shape> shapes;
  };

  Reply answer(const Message& message, Descriptor socket) override;
  OpenedCase open(const OpenCase& request, const Descriptor& socket);
  std::unique_ptr<Checker> open_checker(const OpenCase& request) const;
  int64_t require_room(const CaseLayout& layout, size_t scratch_bytes) const;
  void allocate(const CaseLayout& layout, size_t scratch_bytes);
  std::string fill_inputs(const Call& call);
  Sample take_sample(const TakeSample& request);
  Checked check(const CheckOutputs& request);
  void end_call();
  Open& now() const;

  size_t usable_bytes_;
  std::unique_ptr<Open> open_;
};

}  // namespace kjudge
