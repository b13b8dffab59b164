#include "run/problem_modules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <mutex>

#include "submission/compile.hpp"
#include "support/errors.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// A reference.py runs from a copy, so that it is what was hashed.
Built copy_reference(const ModuleSpec& module, const fs::path& folder) {
  const std::string source = read_file(module.source, kMaxSourceBytes);
  fs::create_directory(folder);
  Built built{.record = {.source_sha256 = sha256(source)}, .module = folder / "reference.py"};
  write_file_atomically(built.module, source);
  return built;
}

Built build(const ModuleSpec& module, const Environment& machine, const fs::path& folder) {
  if (module.in_python) return copy_reference(module, folder);
  if (module.source.empty()) {
    const fs::path library = fs::absolute(module.library);
    if (module.role == "reference") return {.module = library};
    return prebuilt_module(library, module.role, machine);
  }
  SubmissionSpec source = find_submissions({module.source}).front();
  source.device = machine.device;  // one reference serves both
  Built built = compile(
      source, {machine, find_toolchain(machine, {}), BuildCache::from_environment()}, folder, {});
  if (built.error) {
    throw UsageError(
        fmt::format("{} does not compile:\n{}", printable(module.source), *built.error));
  }
  built.record.name = built.record.author = module.role;
  return built;
}

std::string hash_of_sources(const Built& built) {
  std::string hashes = built.record.source_sha256;
  for (const auto& [path, print] : built.own_files) hashes.append(path + '\0').append(print);
  return sha256(hashes);
}

bool is_outdated(const fs::path& source, const std::shared_future<Built>& build) {
  if (build.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return false;
  try {
    const Built& built = build.get();
    if (!device_for_source(source)) return false;  // prebuilt, or known by its bytes
    return built.own_files.empty() || std::ranges::any_of(built.own_files, [&](const auto& file) {
             return fingerprint(source.parent_path() / file.first) != file.second;
           });
  } catch (const std::exception&) {
    return true;
  }
}

}  // namespace

void ProblemModules::forget_outdated() {
  const std::lock_guard lock(mutex_);
  std::erase_if(builds_, [](const auto& one) { return is_outdated(one.first, one.second); });
}

std::shared_future<Built> ProblemModules::start(const ProblemSpec& problem, const std::string& role,
                                                const Environment& machine) {
  const ModuleSpec* module = problem.module(role, machine.device);
  if (module == nullptr) {
    throw UsageError(fmt::format("{} has no {}.{}, which this run on the {} device needs",
                                 printable(problem.arguments.at(0)), role,
                                 machine.device == "cuda" && role != "reference" ? "cu" : "cpp",
                                 machine.device));
  }
  std::string key = module->source.empty() ? module->library : module->source;
  if (module->in_python) key += sha256(read_file(module->source, kMaxSourceBytes));
  const std::lock_guard lock(mutex_);
  std::shared_future<Built>& started = builds_[key];
  if (!started.valid()) {
    started = std::async(std::launch::async, build, *module, machine,
                         scratch_.path() / std::to_string(started_++));
  }
  return started;
}

Built ProblemModules::get(const ProblemSpec& problem, const std::string& role,
                          const Environment& machine) {
  return start(problem, role, machine).get();
}

ProblemSpec ProblemModules::with_libraries(ProblemSpec problem, const Environment& machine) {
  if (problem.model) return problem;
  const auto reference = start(problem, "reference", machine);
  // A reference in PyTorch is its own baseline, unless the task has one.
  std::shared_future<Built> baseline;
  if (!problem.checks_in_python() || problem.module("baseline", machine.device) != nullptr)
    baseline = start(problem, "baseline", machine);
  for (ModuleSpec& module : problem.modules) {
    if (module.device != machine.device ||
        !(module.role == "reference" || module.role == "baseline"))
      continue;
    const Built& built = (module.role == "reference" ? reference : baseline).get();
    if (!module.source.empty()) module.source_sha256 = hash_of_sources(built);
    module.library = built.module;
    if (!module.in_python || !problem.peer.empty()) continue;
    problem.peer = module.library;
    problem.peer_is_reference = true;
  }
  return problem;
}

}  // namespace kjudge
