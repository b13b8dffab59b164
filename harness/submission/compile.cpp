#include "submission/compile.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "submission/compiler_output.hpp"
#include "submission/sandbox_policy.hpp"
#include "submission/submission_files.hpp"
#include "support/errors.hpp"
#include "support/home.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// A module exports only its entry points. Otherwise the loader gives two modules in one worker the
/// same inline variables, and a new version of a kernel would run on the old one's tables.
std::string exports_of(const SubmissionSpec& submission) {
  return fmt::format("{{ global: {}; local: *; }};\n",
                     submission.entry_point.empty() ? "kj_*" : submission.entry_point);
}

constexpr size_t kMaxModuleBytes = size_t{256} << 20;

/// nvcc passes file names through a shell, and any compiler takes "-x" or "@x" for an option. So a
/// path with such characters is never an argument: a file with a plain name includes it.
fs::path safe_source(const SubmissionSpec& submission, const fs::path& folder) {
  const std::string& path = submission.argument;
  const std::string extension = submission.device == "cuda" ? ".cu" : ".cpp";
  const bool plain = shell_quote(path) == path && path.find_first_of(",@:=%") == std::string::npos;
  if (plain && !path.starts_with('-') && path.ends_with(extension)) return path;
  fs::path wrapper = folder / ("submission" + extension);
  write_file_atomically(wrapper, fmt::format("#include \"{}\"\n", fs::absolute(path).string()));
  return wrapper;
}

/// The toolchain's, and then the submission's own macros.
std::vector<std::string> flags_for(const SubmissionSpec& submission, const Toolchain& toolchain) {
  std::vector<std::string> flags = toolchain.flags;
  for (const auto& [name, value] : submission.macros)
    flags.push_back(fmt::format("-D{}={}", name, value));
  return flags;
}

Launch compiler_launch(const SubmissionSpec& submission, const BuildContext& context,
                       const fs::path& folder) {
  const Toolchain& toolchain = context.toolchain;
  write_file_atomically(folder / "exports.map", exports_of(submission));
  Launch launch{
      {toolchain.compiler, "-shared", "-o", folder / "module.so", "-MD", "-MF",
       folder / "headers.d", "-Xlinker", "--dependency-file=" + (folder / "libraries.d").string(),
       "-Xlinker", "--version-script=" + (folder / "exports.map").string(), "-I",
       home_folder() / "include", safe_source(submission, folder)},
      toolchain.environment,
      {}};
  // The flags follow the source, since a library must follow the code that needs it.
  std::ranges::copy(flags_for(submission, toolchain), std::back_inserter(launch.command));
  std::ranges::copy(toolchain.link_flags, std::back_inserter(launch.command));
  launch.set("TMPDIR", folder);
  if (context.sandbox) {
    launch.sandbox = with_files_of(*context.sandbox, submission);
    launch.sandbox->allow_writing(folder);
  }
  return launch;
}

std::string failure_message(Child& compiler, Child::Event event, const std::string& printed,
                            const fs::path& folder) {
  if (event == Child::Event::kTimeLimit) {
    return fmt::format("the compiler did not finish within {} s", kBuildTimeoutS);
  }
  if (event == Child::Event::kMemoryLimit) {
    return fmt::format("the compiler used more than {}", format_bytes(kBuildMemoryBytes));
  }
  if (compiler.was_stopped())
    throw MachineError("the compiler was killed from outside; the machine may be short of memory");
  // The free space must confirm the message, since a source can make its compiler say anything.
  constexpr uintmax_t kFullBytes = 256 << 20;
  if (printed.find("No space left on device") != std::string::npos &&
      fs::space(folder).available < kFullBytes) {
    throw MachineError("the compiler ran out of disk space; free some, or set TMPDIR");
  }
  const std::string messages = first_messages(printed);
  return messages.empty() ? "the compiler " + compiler.ending() : messages;
}

/// The linker lists one file to a line, and does not escape spaces.
std::vector<std::string> linked_files(const fs::path& folder) {
  std::vector<std::string> paths;
  for (const std::string& line : split(try_read_file(folder / "libraries.d").value_or(""), '\n')) {
    if (line.ends_with(':')) paths.push_back(line.substr(0, line.size() - 1));
  }
  return paths;
}

/// The files that a build read, with their fingerprints.
/// Nothing if a file has changed since `started_ns`, for the compiler may have read either version.
std::optional<std::map<std::string, std::string>> inputs_read(const fs::path& source,
                                                              const fs::path& folder,
                                                              int64_t started_ns) {
  std::vector<std::string> paths = prerequisites(try_read_file(folder / "headers.d").value_or(""));
  if (paths.empty()) return std::nullopt;
  const std::vector<std::string> headers = paths;
  std::ranges::copy(linked_files(folder), std::back_inserter(paths));
  std::map<std::string, std::string> inputs;
  for (const std::string& path : paths) {
    if (path.starts_with(folder.string()) || inputs.contains(fs::absolute(path))) continue;
    inputs[fs::absolute(path)] = fingerprint(path);
    if (changed_at_ns(path) > started_ns) return std::nullopt;
  }
  // A header that later appears beside the source would be found before one from elsewhere.
  for (const std::string& header : headers) {
    const fs::path rival = source.parent_path() / fs::path(header).filename();
    std::error_code ignored;
    if (!fs::exists(rival, ignored)) inputs[rival] = "";
  }
  return inputs;
}

/// Nothing if the source changed after it was hashed, since the compiler may have read other bytes.
std::optional<Built> try_compile(const SubmissionSpec& submission, const BuildContext& context,
                                 const fs::path& folder, const std::stop_token& cancelled) {
  fs::create_directory(folder);
  const int64_t started_ns = changed_at_ns(folder);
  const fs::path source = fs::absolute(submission.argument);
  const std::string stamp = change_stamp(source);
  Built built;
  built.module = folder / "module.so";
  built.record.name = submission.name;
  built.record.source = submission.argument;
  built.record.source_sha256 = sha256(read_source(submission));
  built.record.compiler = context.toolchain.version;
  built.record.flags = flags_for(submission, context.toolchain);
  if (!submission.macros.empty())
    built.record.macros.emplace(submission.macros.begin(), submission.macros.end());

  // The path, the sandbox and the files in view decide which headers are found.
  const std::string key =
      join({context.toolchain.identity, built.record.source_sha256, exports_of(submission), source,
            context.sandbox ? "confined" : "", hash_files(submission.files, source.parent_path()),
            describe_combination(submission.macros)},
           "\n");
  std::optional<CacheEntry> entry = context.cache.find(key);
  built.from_cache = entry.has_value();
  if (entry) {
    write_file_atomically(built.module, entry->module);
  } else {
    Child compiler(compiler_launch(submission, context, folder));
    const Child::Event event = compiler.wait({kBuildTimeoutS, kBuildMemoryBytes, {}, cancelled});
    if (change_stamp(source) != stamp ||
        sha256(read_source(submission)) != built.record.source_sha256)
      return std::nullopt;
    entry = {{}, compiler.take_output().head, ""};
    if (event != Child::Event::kExited || !compiler.succeeded()) {
      built.error = failure_message(compiler, event, entry->printed, folder);
      return built;
    }
    entry->module = read_plain_file(built.module, kMaxModuleBytes).value_or("");
    if (entry->module.empty()) {
      built.error = fmt::format("the compiler made no module, or one of more than {}",
                                format_bytes(kMaxModuleBytes));
      return built;
    }
    if (auto inputs = inputs_read(source, folder, started_ns)) {
      entry->inputs = std::move(*inputs);
      try {
        context.cache.store(key, *entry);
      } catch (const MachineError& error) {
        built.warnings =
            fmt::format("the build was not cached: {}; set KJUDGE_CACHE_DIR\n", error.what());
      }
    }
  }
  built.inputs = std::move(entry->inputs);
  built.warnings += first_messages(entry->printed);
  built.record.kernels = kernel_resources(entry->printed, context.machine.architecture);
  return built;
}

}  // namespace

// The source is compiled where it lies, and not as a copy, so that its #include lines, __FILE__ and
// a profiler's line numbers mean what its author expects.
Built compile(const SubmissionSpec& submission, const BuildContext& context, const fs::path& folder,
              const std::stop_token& cancelled) {
  constexpr int kMostAttempts = 3;
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    if (std::optional<Built> built = try_compile(submission, context, folder, cancelled))
      return std::move(*built);
    remove_tree(folder);
  }
  throw UsageError(fmt::format("{} changed during each of {} builds; judge it once it is saved",
                               printable(submission.argument), kMostAttempts));
}

}  // namespace kjudge
