#include "judge/turn.hpp"

#include <utility>

namespace kjudge {

Turn::Turn(GpuLock lock, ProcessSlot& checker, ProcessSlot* worker,
           std::function<bool()> holds_much)
    : lock_(std::move(lock)),
      checker_(checker),
      worker_(worker),
      holds_much_(std::move(holds_much)),
      step_("turn", lock_.alone() ? "alone" : "shared") {
  wait_until_undisturbed();
  checker_.set_meanwhile([this](bool /*building*/) { give_way_if_wanted(/*building=*/false); });
  if (worker_ != nullptr)
    worker_->set_meanwhile([this](bool building) { give_way_if_wanted(building); });
}

Turn::~Turn() {
  checker_.set_meanwhile({});
  if (worker_ != nullptr) worker_->set_meanwhile({});
}

/// A build may take minutes, and may run kernels, as autotuning does. So it keeps its turn, but
/// gives way to anyone after each second, even from a turn alone.
void Turn::give_way_if_wanted(bool building) {
  constexpr double kBuildingStepS = 1;
  const bool to_anyone =
      building && !holds_much_() && since_giving_way_.seconds() > kBuildingStepS && lock_.wanted();
  if (!to_anyone && !lock_.wanted_for_timing()) return;
  for (ProcessSlot* slot : {worker_, &checker_}) {
    if (slot != nullptr && slot->running()) slot->get().stop();
  }
  {
    const TimelineStep step("wait", "stopped");
    lock_.give_way(/*memory_too=*/to_anyone);
  }
  wait_until_undisturbed();
  since_giving_way_ = {};
}

/// A stopped process's kernels run on, and one may hang. It must then go on to its case's end.
void Turn::wait_until_undisturbed() {
  while (lock_.alone() && lock_.others_stopped() && !gpu_is_quiet()) {
    const TimelineStep step("wait", "for the whole GPU");
    lock_.wait_for_whole();
  }
}

/// With a broken checker nothing will be timed, and the case deals with that.
bool Turn::gpu_is_quiet() {
  ServerProcess& checker = checker_.get();
  const std::optional<Reply> reply = checker.ask_aside(AwaitQuiet());
  return reply ? reply->quiet == true : checker.broken();
}

}  // namespace kjudge
