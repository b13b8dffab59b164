#include "submission/builder.hpp"

#include <algorithm>

#include "device/host_info.hpp"

namespace kjudge {

Builder::Builder(std::vector<Submission> submissions, const Environment& machine,
                 const std::vector<std::string>& user_flags)
    : submissions_(std::move(submissions)), machine_(machine), promises_(submissions_.size()) {
  /// Kept free for the worker, which must queue each sample before its hold expires.
  constexpr int kSpareCores = 2;
  const auto sources = std::ranges::count(submissions_, false, &Submission::builtin);
  if (sources == 0) return;
  context_ = {machine, find_toolchain(machine, user_flags), BuildCache::from_environment()};
  for (std::promise<Built>& promise : promises_) builds_.push_back(promise.get_future());

  overlaps_timing_ = machine.device == "cuda" && usable_cores() > 2 * kSpareCores;
  const auto work = [this, &context = *context_](const std::stop_token& cancelled) {
    for (size_t i = 0; !cancelled.stop_requested() && (i = next_++) < submissions_.size();) {
      try {
        const fs::path folder = scratch_.path() / std::to_string(i);
        promises_[i].set_value(submissions_[i].builtin()
                                   ? Built()
                                   : compile(submissions_[i], context, folder, cancelled));
      } catch (...) {
        promises_[i].set_exception(std::current_exception());
      }
    }
  };
  const ptrdiff_t cores = usable_cores() - (overlaps_timing_ ? kSpareCores : 0);
  while (std::ssize(threads_) < std::min(sources, cores)) threads_.emplace_back(work);
}

Built Builder::get(size_t index, std::string_view task) {
  if (!overlaps_timing_) {
    for (const std::shared_future<Built>& build : builds_) build.wait();
  }
  if (submissions_.at(index).builtin()) return builtin_build(submissions_[index], task, machine_);
  return builds_[index].get();
}

}  // namespace kjudge
