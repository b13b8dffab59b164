#include "submission/python.hpp"

#include <fmt/core.h>

#include "submission/cache_folder.hpp"
#include "submission/compiler_output.hpp"
#include "submission/solution_file.hpp"
#include "submission/submission_files.hpp"
#include "submission/toolchain.hpp"
#include "support/errors.hpp"
#include "support/home.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

void name_toolkit(const fs::path& cuda_home, Launch& python) {
  python.set("CUDA_HOME", cuda_home);
  // PyTorch links with the host's compiler, which needs the stub for an extension's own -lcuda.
  if (const auto stubs = find_driver_stub_folder(cuda_home)) {
    const std::string users = environment_value("LIBRARY_PATH");
    python.set("LIBRARY_PATH", (users.empty() ? "" : users + ":") + stubs->string());
  }
}

}  // namespace

/// Links are not followed: a virtual environment is known by the path that it is started under.
fs::path find_python(const std::string& interpreter) {
  if (!interpreter.empty()) {
    if (const auto path = find_program(interpreter)) return *path;
    throw UsageError(fmt::format("--python {}: there is no such program", in_quotes(interpreter)));
  }
  for (const char* name : {"python3", "python"}) {
    if (const auto path = find_program(name)) return *path;
  }
  throw MachineError(
      "this run needs Python with PyTorch, and PATH has no python3; name one with --python");
}

Launch python_launch(const std::string& interpreter, const Environment& machine,
                     const BuildCache& cache) {
  const fs::path python = find_python(interpreter);
  // -B keeps __pycache__ out of people's folders, and -u keeps prints ahead of a crash.
  Launch launch{{python, "-B", "-u", "-X", "utf8", home_folder() / "python/kjudge_host.py"},
                inherit({"LD_LIBRARY_PATH", "PYTHONPATH", "CC", "CXX", "CPATH", "LIBRARY_PATH",
                         "KJUDGE_PLAIN_BUILDS"}),
                {}};
  // A virtual environment's ninja lies beside its Python.
  launch.set("PATH", python.parent_path().string() + ":" + environment_value("PATH"));
  const std::string user_base = environment_value("PYTHONUSERBASE");
  launch.set("PYTHONUSERBASE",
             user_base.empty() ? environment_value("HOME") + "/.local" : user_base);
  launch.set("KJUDGE_CACHE_DIR",
             cache.folder().empty() ? "" : fs::absolute(cache.folder()).string());
  launch.set("KJUDGE_CACHE_MIB", std::to_string(cache.limit_bytes() >> 20));
  evict_folders_when_due(cache);
  launch.set("KJUDGE_HOST_CPU", machine.host_cpu);  // for a build with -march=native
  // With more threads, Inductor starts a pool of processes, which would count as strays.
  launch.set("TORCHINDUCTOR_COMPILE_THREADS", "1");
  if (machine.device == "cuda") {
    std::string target = gpu_target(machine.architecture);
    launch.set("TORCH_CUDA_ARCH_LIST", target.insert(target.find_last_of("0123456789"), "."));
    if (const auto home = find_cuda_home()) name_toolkit(*home, launch);
  }
  return launch;
}

std::shared_ptr<const CacheFolder> open_own_cache(const BuildCache& cache,
                                                  const SubmissionSpec& submission,
                                                  const std::string& source_sha256) {
  std::vector<fs::path> files = submission.files;
  std::error_code ignored;
  std::erase_if(files, [&](const fs::path& file) {
    return fs::equivalent(file, cache.folder(), ignored);  // the sandbox hides it
  });
  const fs::path base = fs::path(submission.argument).parent_path();
  return CacheFolder::open(cache, source_sha256 + hash_files(files, base) + submission.cache_salt);
}

void keep_builds_in(const fs::path& own_cache, Launch& python) {
  python.set("KJUDGE_CACHE_DIR", own_cache);
  python.set("KJUDGE_CACHE_MIB", "1024");
}

Built python_build(const SubmissionSpec& submission, const fs::path& snapshot) {
  Built built;
  built.record.name = submission.name;
  if (submission.kind == SubmissionSpec::Kind::kPeer) {
    built.record.author = submission.name;
    return built;
  }
  const std::string source = is_solution_file(submission.argument)
                                 ? read_solution(submission.argument)
                                 : read_source(submission);
  write_file_atomically(snapshot, source);
  built.python = {.path = fs::absolute(submission.argument).lexically_normal(),
                  .snapshot = snapshot};
  built.record.source = submission.argument;
  built.record.source_sha256 = sha256(source);
  return built;
}

std::optional<std::string> build_ahead(Launch python, const Environment& machine,
                                       const SubmissionSpec& submission,
                                       const std::string& reference, const fs::path& folder,
                                       const std::stop_token& cancelled) {
  fs::create_directory(folder);
  const fs::path report = folder / "failure.txt";
  fs::path entry = fs::absolute(submission.argument).lexically_normal();
  if (is_solution_file(entry)) {  // the sandbox does not show the sources that lie beside it
    entry = folder / entry.filename();
    write_file_atomically(entry, read_solution(submission.argument));
  }
  python.command.insert(python.command.end(), {"build", machine.device, entry, reference, report});
  python.set("CUDA_VISIBLE_DEVICES", "");
  python.set("HOME", folder);
  python.set("TMPDIR", folder);
  if (python.sandbox) python.sandbox->allow_writing(folder);
  python.folder = folder;
  Child(python).wait({kBuildTimeoutS, kBuildMemoryBytes, {}, cancelled});
  const std::optional<std::string> failure = read_plain_file(report, kMaxSourceBytes);
  return failure ? std::optional(first_messages(*failure)) : std::nullopt;
}

}  // namespace kjudge
