#include "submission/builder.hpp"

#include <algorithm>

#include "device/host_info.hpp"
#include "submission/python.hpp"
#include "support/errors.hpp"

namespace kjudge {

Builder::Builder(BuildOrder order)
    : order_(std::move(order)), promises_(order_.submissions.size()) {
  /// Kept free for the worker, which must queue each sample before its hold expires.
  constexpr int kSpareCores = 2;
  const std::vector<Submission>& submissions = order_.submissions;
  if (std::ranges::any_of(submissions, &Submission::native)) {
    context_ = {order_.machine, find_toolchain(order_.machine, order_.user_flags),
                BuildCache::from_environment()};
  }
  for (std::promise<Built>& promise : promises_) builds_.push_back(promise.get_future());

  overlaps_timing_ = order_.machine.device == "cuda" && usable_cores() > 2 * kSpareCores;
  const auto work = [this](const std::stop_token& cancelled) {
    for (size_t i = 0; !cancelled.stop_requested() && (i = next_++) < promises_.size();) {
      try {
        promises_[i].set_value(build(i, cancelled));
      } catch (const UsageError& error) {  // its file has gone, which must cost nobody else
        promises_[i].set_value(
            {.record = {.name = order_.submissions[i].name}, .error = error.what()});
      } catch (...) {
        promises_[i].set_exception(std::current_exception());
      }
    }
  };
  // PyTorch runs two compilers for each extension.
  const int cores =
      (usable_cores() - (overlaps_timing_ ? kSpareCores : 0)) / (order_.python ? 2 : 1);
  while (std::ssize(threads_) < std::min<ptrdiff_t>(std::ssize(submissions), std::max(cores, 1)))
    threads_.emplace_back(work);
}

Built Builder::build(size_t index, const std::stop_token& cancelled) const {
  const Submission& submission = order_.submissions[index];
  const fs::path folder = scratch_.path() / std::to_string(index);
  if (submission.native() && context_) return compile(submission, *context_, folder, cancelled);
  if (!submission.needs_python()) return {};
  Built built = python_build(submission);
  // A lone entry builds in its worker, which saves starting PyTorch twice.
  if (submission.kind == Submission::Kind::kPython && order_.python &&
      std::ranges::count(order_.submissions, submission.kind, &Submission::kind) > 1) {
    built.error = build_ahead(*order_.python, order_.machine, submission, order_.reference, folder,
                              cancelled);
  }
  return built;
}

Built Builder::get(size_t index, std::string_view task) {
  if (!overlaps_timing_) {
    for (const std::shared_future<Built>& build : builds_) build.wait();
  }
  const Submission& submission = order_.submissions.at(index);
  if (submission.kind == Submission::Kind::kOurs)
    return builtin_build(submission, task, order_.machine);
  return builds_[index].get();
}

}  // namespace kjudge
