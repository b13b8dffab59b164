// Builds a run's submissions in parallel, ahead of their turns.
#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "submission/cache_folder.hpp"
#include "submission/compile.hpp"

namespace kjudge {

/// Kept free for each GPU's worker, which must queue each sample before its hold expires.
inline constexpr int kSpareCores = 2;

/// Whether this machine can build while it times on so many GPUs, without disturbing that.
bool builds_overlap_timing(const std::string& device, int gpus);

/// How many submissions the host's free memory can build or judge at once.
size_t submissions_that_fit(bool python);

/// How many submissions to build at once, by the cores and the memory.
size_t build_threads(bool overlap, size_t gpus, bool python);

struct BuildOrder {
  std::vector<SubmissionSpec> submissions;
  Environment machine;
  std::vector<std::string> user_flags;
  fs::path interpreter;  ///< parses Python entries, even where PyTorch has not been opened
  std::optional<Launch> python;
  std::string reference;  ///< that Python entries are imported beside, if any, as JSON
  std::optional<Sandbox> sandbox;
};

class Builder {
 public:
  /// Starts building at once. Throws MachineError if a source is given and there is no compiler.
  explicit Builder(BuildOrder order);

  /// Waits for this build, and where builds would disturb the timing, for all the others too.
  /// It is empty for a problem's own kernel.
  Built get(size_t index);
  const SubmissionSpec& submission(size_t index) const { return order_.submissions.at(index); }

 private:
  Built build(size_t index, const std::stop_token& cancelled);

  BuildOrder order_;
  bool overlaps_timing_ = false;
  std::optional<BuildContext> context_;
  ScratchFolder scratch_;
  std::vector<std::shared_ptr<const CacheFolder>> own_caches_;  ///< held against eviction
  std::vector<std::promise<Built>> promises_;
  std::vector<std::shared_future<Built>> builds_;
  std::atomic<size_t> next_ = 0;
  std::vector<std::jthread> threads_;  ///< last, so that they end before the rest does
};

}  // namespace kjudge
