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

/// A compiler names a header by the way that it took, so "../common.h" starts in the folder too.
std::map<std::string, std::string> reached_from(const fs::path& folder, const Built& built) {
  std::map<std::string, std::string> files;
  for (const auto& [path, print] : built.inputs) {
    if (print.empty()) continue;
    std::error_code ignored;
    fs::path start = fs::path(path).parent_path();
    while (start.has_relative_path() && !fs::equivalent(start, folder, ignored))
      start = start.parent_path();
    if (start.has_relative_path()) files[fs::path(path).lexically_relative(start)] = print;
  }
  return files;
}

BuiltModule build(const ModuleSpec& module, const Environment& machine, const fs::path& folder) {
  if (module.in_python) return {copy_reference(module, folder)};
  if (module.source.empty()) {
    const fs::path library = fs::absolute(module.library);
    if (module.role == "reference") return {{.module = library}};
    return {prebuilt_module(library, module.role, machine)};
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
  return {built, reached_from(fs::absolute(module.source).parent_path(), built)};
}

std::string hash_of_sources(const BuiltModule& module) {
  std::string hashes = module.built.record.source_sha256;
  for (const auto& [path, print] : module.own_files) hashes.append(path + '\0').append(print);
  return sha256(hashes);
}

bool is_outdated(const fs::path& source, const std::shared_future<BuiltModule>& build) {
  if (build.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return false;
  try {
    const auto& own_files = build.get().own_files;
    if (!device_for_source(source)) return false;  // prebuilt, or known by its bytes
    return own_files.empty() || std::ranges::any_of(own_files, [&](const auto& file) {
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

std::shared_future<BuiltModule> ProblemModules::start(const ProblemSpec& problem,
                                                      const std::string& role,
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
  std::shared_future<BuiltModule>& started = builds_[key];
  if (!started.valid()) {
    started = std::async(std::launch::async, build, *module, machine,
                         scratch_.path() / std::to_string(started_++));
  }
  return started;
}

Built ProblemModules::get(const ProblemSpec& problem, const std::string& role,
                          const Environment& machine) {
  return start(problem, role, machine).get().built;
}

ProblemSpec ProblemModules::with_libraries(ProblemSpec problem, const Environment& machine) {
  if (problem.model) return problem;
  const auto reference = start(problem, "reference", machine);
  // A reference in PyTorch is its own baseline, unless the task has one.
  std::shared_future<BuiltModule> baseline;
  if (!problem.checks_in_python() || problem.module("baseline", machine.device) != nullptr)
    baseline = start(problem, "baseline", machine);
  for (ModuleSpec& module : problem.modules) {
    if (module.device != machine.device ||
        !(module.role == "reference" || module.role == "baseline"))
      continue;
    const BuiltModule& ready = (module.role == "reference" ? reference : baseline).get();
    if (!module.source.empty()) module.source_sha256 = hash_of_sources(ready);
    module.library = ready.built.module;
    if (!module.in_python || !problem.peer.empty()) continue;
    problem.peer = module.library;
    problem.peer_is_reference = true;
  }
  return problem;
}

}  // namespace kjudge
