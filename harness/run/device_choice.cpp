#include "run/device_choice.hpp"

#include <fmt/core.h>

#include "cli/console.hpp"
#include "process/interrupt.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// N counts among the GPUs that we may see, as it does for CUDA and under Slurm.
std::string visible_gpu(size_t number) {
  const char* listed = std::getenv("CUDA_VISIBLE_DEVICES");
  if (listed == nullptr) return std::to_string(number);
  const std::vector<std::string> gpus = split(listed, ',');
  if (number >= gpus.size()) {
    throw MachineError(fmt::format("cannot use cuda:{}: CUDA_VISIBLE_DEVICES lists {}", number,
                                   counted(std::ssize(gpus), "GPU")));
  }
  return gpus[number];
}

}  // namespace

WorkerSetup choose_device(std::string_view option, const std::vector<SubmissionSpec>& submissions) {
  const size_t colon = std::min(option.find(':'), option.size());
  const std::vector<std::string> kinds{"auto", "cpu", "cuda"};
  WorkerSetup setup;
  setup.device = kinds[find_name("device", option.substr(0, colon), kinds)];
  if (colon < option.size()) {
    const std::optional<uint64_t> number = parse_whole(option.substr(colon + 1));
    if (setup.device != "cuda" || !number) {
      throw UsageError(
          fmt::format("--device {}: write auto, cpu, cuda or cuda:N", in_quotes(option)));
    }
    setup.gpu = visible_gpu(*number);
  }
  for (const SubmissionSpec& submission : submissions) {
    if (!submission.native()) continue;
    if (setup.device == "auto") setup.device = submission.device;
    if (setup.device == submission.device) continue;
    throw UsageError(
        fmt::format("{} is for the {} device, but this run is on {}; .cu files run on cuda, and "
                    ".cpp files on cpu",
                    in_quotes(submission.argument), submission.device, setup.device));
  }
  return setup;
}

size_t most_gpus() {
  if (const char* listed = std::getenv("CUDA_VISIBLE_DEVICES")) return split(listed, ',').size();
  size_t nodes = 0;
  std::error_code error;
  for (const fs::directory_entry& node : fs::directory_iterator("/dev", error)) {
    const std::string name = node.path().filename();
    nodes += name.starts_with("nvidia") && parse_whole(name.substr(6)) ? 1 : 0;
  }
  return nodes;
}

std::unique_ptr<WorkerProcess> open_first_worker(WorkerSetup& setup) {
  catch_interrupts();  // from here on there are processes to end, and results to keep
  const bool any_will_do = setup.device == "auto";
  if (any_will_do) setup.device = "cuda";
  try {
    return std::make_unique<WorkerProcess>(setup);
  } catch (const MachineError& error) {
    if (!any_will_do) {
      throw MachineError(fmt::format("cannot use the {} device{}: {}", setup.device,
                                     setup.gpu ? " " + *setup.gpu : "", error.what()));
    }
    notify(fmt::format("using the cpu device, since no GPU can be used: {}", error.what()));
  }
  setup.device = "cpu";
  return std::make_unique<WorkerProcess>(setup);
}

}  // namespace kjudge
