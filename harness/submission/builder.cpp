#include "submission/builder.hpp"

#include <algorithm>

#include "device/host_info.hpp"
#include "submission/python.hpp"
#include "submission/python_syntax.hpp"
#include "submission/sandbox_policy.hpp"
#include "submission/solution_file.hpp"
#include "submission/submission_files.hpp"
#include "support/errors.hpp"

namespace kjudge {

bool builds_overlap_timing(const std::string& device, int gpus) {
  return device == "cuda" && usable_cores() > 2 * kSpareCores * gpus;
}

size_t submissions_that_fit(bool python) {
  return host_free_bytes() / (size_t{python ? 4U : 1U} << 30);
}

size_t build_threads(bool overlap, size_t gpus, bool python) {
  // A PyTorch extension takes two compilers.
  const size_t cores = static_cast<size_t>(usable_cores()) - (overlap ? kSpareCores * gpus : 0);
  return std::max(std::min(cores / (python ? 2 : 1), submissions_that_fit(python)), gpus);
}

Builder::Builder(BuildOrder order)
    : order_(std::move(order)),
      own_caches_(order_.submissions.size()),
      promises_(order_.submissions.size()) {
  const std::vector<SubmissionSpec>& submissions = order_.submissions;
  if (std::ranges::any_of(submissions, &SubmissionSpec::native)) {
    context_ = {order_.machine, find_toolchain(order_.machine, order_.user_flags),
                BuildCache::from_environment(), order_.sandbox};
  }
  for (std::promise<Built>& promise : promises_) builds_.push_back(promise.get_future());

  overlaps_timing_ = builds_overlap_timing(order_.machine.device, 1);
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
  const size_t threads = build_threads(overlaps_timing_, 1, order_.python.has_value());
  while (threads_.size() < std::min(submissions.size(), threads)) threads_.emplace_back(work);
}

Built Builder::build(size_t index, const std::stop_token& cancelled) {
  const SubmissionSpec& submission = order_.submissions[index];
  const fs::path folder = scratch_.path() / std::to_string(index);
  if (submission.native() && context_) return compile(submission, *context_, folder, cancelled);
  if (!submission.needs_python()) return {};
  Built built = python_build(submission, folder.string() + ".py");
  if (submission.kind != SubmissionSpec::Kind::kPython) return built;
  built.error = find_syntax_error(order_.interpreter, built.python.snapshot,
                                  fs::path(submission.argument).filename());
  if (built.error || !order_.python) return built;
  Launch python = *order_.python;
  if (order_.sandbox) {
    const auto& lasting = own_caches_[index] =
        open_own_cache(BuildCache::from_environment(), submission, built.record.source_sha256);
    built.own_cache = lasting ? lasting->path() : fs::path(folder.string() + ".cache");
    fs::create_directory(built.own_cache);
    keep_builds_in(built.own_cache, python);
    python.sandbox = with_files_of(*order_.sandbox, submission);
    python.sandbox->allow_writing(built.own_cache);
  }
  // Ahead of its worker, a build keeps nobody from the GPU.
  const auto builds = [](const fs::path& file) {
    return is_python_file(file) && mentions(file, "cpp_extension");
  };
  const bool has_native_sources =
      is_solution_file(submission.argument) && !mentions(submission.argument, ".py::");
  if (has_native_sources || builds(submission.argument) ||
      std::ranges::any_of(submission.files, builds)) {
    built.error =
        build_ahead(python, order_.machine, submission, order_.reference, folder, cancelled);
  }
  return built;
}

Built Builder::get(size_t index) {
  if (!overlaps_timing_) {
    for (const std::shared_future<Built>& build : builds_) build.wait();
  }
  return builds_.at(index).get();
}

}  // namespace kjudge
