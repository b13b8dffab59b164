#include "submission/toolchain.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/errors.hpp"
#include "support/home.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// Only these reach a compiler, whose messages and macros could otherwise leak the rest.
std::vector<std::string> compiler_environment() {
  return inherit({"PATH", "LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "CPLUS_INCLUDE_PATH",
                  "NVCC_CCBIN", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"});
}

std::string ask(const fs::path& program, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), program);
  Child child({arguments, compiler_environment(), {}});
  const bool answered = child.wait({}) == Child::Event::kExited && child.succeeded();
  std::string printed = child.take_output().head;
  if (!answered || printed.empty()) {
    throw MachineError(fmt::format("the compiler {} does not run: {}", program.string(),
                                   shorten(printable(printed), 300)));
  }
  return printed;
}

fs::path find_compiler(const std::string& device) {
  const char* variable = device == "cuda" ? "CUDACXX" : "CXX";
  if (const std::string named = environment_value(variable); !named.empty()) {
    if (const auto path = find_program(named)) return *path;
    throw MachineError(fmt::format("{} is {}, which is not a program", variable, in_quotes(named)));
  }
  if (device == "cuda") {
    if (const auto path = find_cuda_tool("nvcc")) return *path;
    throw MachineError("nvcc was not found; put it on PATH, or set CUDACXX");
  }
  for (const char* name : {"g++", "c++", "clang++"}) {
    if (const auto path = find_program(name)) return *path;
  }
  throw MachineError("no C++ compiler was found; install g++, or set CXX");
}

/// nvcc refuses or warns of an option that is given twice, so the user's replaces ours.
void add_unless_given(std::vector<std::string>& flags, const std::string& ours,
                      const std::vector<std::string>& user_flags,
                      std::initializer_list<std::string_view> spellings) {
  for (const std::string& flag : user_flags) {
    for (const std::string_view spelling : spellings) {
      if (flag.starts_with(spelling)) return;
    }
  }
  flags.push_back(ours);
}

void set_up_nvcc(Toolchain& toolchain, const Environment& machine,
                 const std::vector<std::string>& user_flags) {
  const std::string printed = ask(toolchain.compiler, {"--version"});
  const size_t number = printed.find(", V");
  toolchain.version =
      "nvcc " + (number == std::string::npos ? "" : split(printed.substr(number + 3), '\n').at(0));
  const std::string host = environment_value("NVCC_CCBIN");
  if (const auto path = find_program(host.empty() ? "gcc" : host)) {
    toolchain.identity = ask(*path, {"--version"});
  }
  const std::string generation = machine.architecture.substr(3);
  add_unless_given(toolchain.flags,
                   fmt::format("-gencode=arch=compute_{0},code=sm_{0}", generation), user_flags,
                   {"-arch", "--gpu-architecture", "-gencode", "--generate-code"});
  add_unless_given(toolchain.flags, "-lineinfo", user_flags, {"-G", "--device-debug"});
  // The runtime is shared with the judge, which thus sees a launch that failed unnoticed.
  toolchain.flags.insert(toolchain.flags.end(),
                         {"--extended-lambda", "--expt-relaxed-constexpr", "-cudart=shared",
                          "-Xcompiler=-fPIC", "-Xptxas=-v"});
}

void set_up_host_compiler(Toolchain& toolchain) {
  toolchain.version = split(ask(toolchain.compiler, {"--version"}), '\n').at(0);
  // What -march=native means on this machine, since a cache may be shared with others.
  toolchain.identity =
      ask(toolchain.compiler, {"-march=native", "-dM", "-E", "-xc++", "/dev/null"});
  toolchain.flags.insert(toolchain.flags.end(), {"-march=native", "-fopenmp", "-fPIC", "-g1"});
}

}  // namespace

std::optional<fs::path> find_cuda_tool(const std::string& name) {
  if (auto path = find_program(name)) return path;
  for (const std::string& root : {environment_value("CUDA_HOME"), std::string("/usr/local/cuda")}) {
    if (auto path = root.empty() ? std::nullopt : find_program(fs::path(root) / "bin" / name))
      return path;
  }
  return std::nullopt;
}

Toolchain find_toolchain(const Environment& machine, const std::vector<std::string>& user_flags) {
  Toolchain toolchain;
  toolchain.compiler = find_compiler(machine.device);
  toolchain.environment = compiler_environment();
  add_unless_given(toolchain.flags, "-std=c++20", user_flags, {"-std", "--std"});
  add_unless_given(toolchain.flags, "-O3", user_flags, {"-O", "--optimize"});
  if (machine.device == "cuda") {
    set_up_nvcc(toolchain, machine, user_flags);
  } else {
    set_up_host_compiler(toolchain);
  }
  toolchain.flags.insert(toolchain.flags.end(), user_flags.begin(), user_flags.end());

  std::vector<std::string> facts{std::string(version()), home_folder(),        toolchain.compiler,
                                 toolchain.version,      machine.architecture, toolchain.identity};
  // The user's flags may hold paths that are relative to here.
  if (!user_flags.empty()) facts.push_back(fs::current_path());
  for (const std::string& flag : toolchain.flags) facts.push_back(shell_quote(flag));
  std::ranges::copy_if(toolchain.environment, std::back_inserter(facts),
                       [](const std::string& variable) { return !variable.starts_with("PATH="); });
  toolchain.identity = join(facts, "\n");
  return toolchain;
}

}  // namespace kjudge
