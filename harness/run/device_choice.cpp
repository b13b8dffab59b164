#include "run/device_choice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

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

DeviceChoice parse_device(std::string_view option) {
  const size_t colon = std::min(option.find(':'), option.size());
  const std::vector<std::string> kinds{"auto", "cpu", "cuda"};
  DeviceChoice choice{kinds[find_name("device", option.substr(0, colon), kinds)]};
  if (colon == option.size()) return choice;
  const std::optional<uint64_t> number = parse_whole(option.substr(colon + 1));
  if (choice.kind != "cuda" || !number)
    throw UsageError(
        fmt::format("--device {}: write auto, cpu, cuda or cuda:N", in_quotes(option)));
  choice.gpu = visible_gpu(*number);
  return choice;
}

DeviceChoice choose_device(const RunOptions& options,
                           const std::vector<SubmissionSpec>& submissions) {
  DeviceChoice choice = parse_device(options.device);
  for (const SubmissionSpec& submission : submissions) {
    if (!submission.native()) continue;
    if (choice.kind == "auto") choice.kind = submission.device;
    if (choice.kind == submission.device) continue;
    throw UsageError(
        fmt::format("{} is for the {} device, but this run is on {}; .cu files run on cuda, and "
                    ".cpp files on cpu",
                    in_quotes(submission.argument), submission.device, choice.kind));
  }
  if (!options.sanitize) return choice;
  if (choice.kind == "cpu")
    throw UsageError("--sanitize runs compute-sanitizer, which needs the cuda device");
  choice.kind = "cuda";
  return choice;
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

}  // namespace kjudge
