#include "submission/toolchain.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/errors.hpp"
#include "support/home.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// A compiler gets only these variables. Its messages and macros could leak any others.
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
    throw MachineError("nvcc was not found; put it on PATH, or set CUDA_HOME or CUDACXX");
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

/// nvcc takes -arch=sm_90a to ask for portable compute_90 code as well, and then refuses wgmma in
/// that. So a target with a letter is spelt out as the -gencode that builds it alone.
std::vector<std::string> spell_out_architecture(std::vector<std::string> flags) {
  const auto names_code = [](const std::string& flag) {
    return flag.starts_with("-code") || flag.starts_with("--gpu-code");
  };
  if (std::ranges::any_of(flags, names_code)) return flags;
  for (auto flag = flags.begin(); flag != flags.end(); ++flag) {
    const std::vector<std::string> parts = split(*flag, '=');
    if (parts.empty() || (parts[0] != "-arch" && parts[0] != "--gpu-architecture")) continue;
    const bool in_next_word = parts.size() == 1 && flag + 1 != flags.end();
    const std::string code = in_next_word ? flag[1] : parts.back();
    const size_t underscore = code.find('_');
    if (underscore == std::string::npos || (code.back() != 'a' && code.back() != 'f')) continue;
    *flag = fmt::format("-gencode=arch=compute{},code={}", code.substr(underscore), code);
    if (in_next_word) flags.erase(flag + 1);
  }
  return flags;
}

std::string named_cuda_home() {
  const std::string home = environment_value("CUDA_HOME");
  return home.empty() ? environment_value("CUDA_PATH") : home;
}

fs::path toolkit_of(const fs::path& nvcc) {
  return fs::canonical(nvcc).parent_path().parent_path();
}

std::vector<std::string> cuda_link_flags(const fs::path& toolkit) {
  // The run path lets a module find cuBLAS and its kin when it is loaded.
  std::vector<std::string> flags{"-Xlinker", "-rpath=" + (toolkit / "lib64").string()};
  if (const auto stubs = find_driver_stub_folder(toolkit)) {
    // Only a module that calls the driver comes to depend on it.
    flags.push_back(fmt::format("-Xlinker=--push-state,--as-needed,{},--pop-state",
                                (*stubs / "libcuda.so").string()));
  }
  return flags;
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
  toolchain.link_flags = cuda_link_flags(toolkit_of(toolchain.compiler));
  add_unless_given(
      toolchain.flags,
      fmt::format("-gencode=arch=compute_{0},code=sm_{0}", gpu_target(machine.architecture)),
      user_flags, {"-arch", "--gpu-architecture", "-gencode", "--generate-code"});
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
  if (const fs::path home = named_cuda_home(); !home.empty()) {
    if (auto path = find_program(home / "bin" / name)) return path;
  }
  if (auto path = find_program(name)) return path;
  return find_program("/usr/local/cuda/bin/" + name);
}

std::optional<fs::path> find_cuda_home() {
  if (const std::string home = named_cuda_home(); !home.empty()) return fs::absolute(home);
  const std::optional<fs::path> nvcc = find_cuda_tool("nvcc");
  return nvcc ? std::optional(toolkit_of(*nvcc)) : std::nullopt;
}

std::optional<fs::path> find_driver_stub_folder(const fs::path& cuda_home) {
  // NVIDIA's layout, conda's, and Debian's.
  for (const char* folder :
       {"lib64/stubs", "lib/stubs", "lib/x86_64-linux-gnu/stubs", "lib/aarch64-linux-gnu/stubs"}) {
    std::error_code ignored;
    if (fs::exists(cuda_home / folder / "libcuda.so", ignored)) return cuda_home / folder;
  }
  return std::nullopt;
}

std::string gpu_target(std::string_view architecture) {
  constexpr uint64_t kHopper = 90;
  const std::string generation(architecture.substr(3));
  return parse_whole(generation).value_or(0) >= kHopper ? generation + "a" : generation;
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
  std::ranges::copy(machine.device == "cuda" ? spell_out_architecture(user_flags) : user_flags,
                    std::back_inserter(toolchain.flags));

  std::vector<std::string> facts{std::string(version()), home_folder(),        toolchain.compiler,
                                 toolchain.version,      machine.architecture, toolchain.identity};
  // The user's flags may hold paths that are relative to here.
  if (!user_flags.empty()) facts.push_back(fs::current_path());
  for (const std::string& flag : toolchain.flags) facts.push_back(shell_quote(flag));
  std::ranges::copy(toolchain.link_flags, std::back_inserter(facts));
  std::ranges::copy_if(toolchain.environment, std::back_inserter(facts),
                       [](const std::string& variable) { return !variable.starts_with("PATH="); });
  toolchain.identity = join(facts, "\n");
  return toolchain;
}

}  // namespace kjudge
