#include "submission/sandbox_policy.hpp"

#include <fmt/core.h>
#include <link.h>

#include "submission/build_cache.hpp"
#include "submission/submission_files.hpp"
#include "submission/toolchain.hpp"
#include "support/errors.hpp"
#include "support/home.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

constexpr std::string_view kWayOut =
    "\nTo go on without it, with code that you trust, add --no-sandbox.";

/// Shows the prefix, and its usual subfolders by name: a prefix such as ~/.local stays hidden.
void show_installation(Sandbox& sandbox, const fs::path& prefix) {
  for (const char* part : {"", "bin", "include", "lib", "lib64", "libexec", "pyvenv.cfg"})
    sandbox.show(prefix / part);
}

void show_program(Sandbox& sandbox, const std::optional<fs::path>& program) {
  if (!program) return;
  sandbox.show(*program);
  const fs::path folder = fs::canonical(*program).parent_path();
  if (folder.filename() == "bin") show_installation(sandbox, folder.parent_path());
}

void show_search_path(Sandbox& sandbox, const std::vector<std::string>& folders) {
  for (const std::string& folder : folders) {
    if (folder.starts_with('/')) sandbox.show(folder);
  }
}

/// nvcc reads its settings from nvcc.profile, beside its binary. In Debian's and Ubuntu's packages
/// bin/nvcc is a script that starts the binary, and the profile is a link into /etc.
void show_nvcc_profile(Sandbox& sandbox, const std::optional<fs::path>& nvcc) {
  if (!nvcc) return;
  const fs::path folder = fs::canonical(*nvcc).parent_path();
  sandbox.show(folder / "nvcc.profile");
  sandbox.show(folder.parent_path() / "lib/nvidia-cuda-toolkit/bin/nvcc.profile");
}

void show_toolchain(Sandbox& sandbox) {
  for (const char* name : {"g++", "c++", "gcc", "clang++", "as", "ld", "ninja"})
    show_program(sandbox, find_program(name));
  for (const char* variable : {"CXX", "CC", "CUDACXX", "NVCC_CCBIN"})
    show_program(sandbox, find_program(environment_value(variable)));
  for (const char* name : {"nvcc", "compute-sanitizer"})
    show_program(sandbox, find_cuda_tool(name));
  if (const auto home = find_cuda_home()) show_installation(sandbox, *home);
  for (const auto& nvcc : {find_cuda_tool("nvcc"), find_program(environment_value("CUDACXX"))})
    show_nvcc_profile(sandbox, nvcc);
  for (const char* variable : {"LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "CPLUS_INCLUDE_PATH"})
    show_search_path(sandbox, split(environment_value(variable), ':'));
  std::error_code error;
  for (const auto& list : fs::directory_iterator("/etc/ld.so.conf.d", error))
    show_search_path(sandbox, split(try_read_file(list).value_or(""), '\n'));
}

void show_kjudge(Sandbox& sandbox) {
  sandbox.show(home_folder());
  const auto show_library = [](dl_phdr_info* library, size_t /*size*/, void* data) {
    static_cast<Sandbox*>(data)->show(library->dlpi_name);
    return 0;
  };
  ::dl_iterate_phdr(show_library, &sandbox);
  // A submission could otherwise win by loading our optimized kernels or the references, or by
  // including their installed sources.
  sandbox.hide(builtin_tasks_folder());
  sandbox.hide(home_folder() / "../../share/kjudge");
}

std::string remedy(const fs::path& bubblewrap) {
  if (try_read_file("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") != "1\n") {
    return "It needs bubblewrap 0.8 or later, and leave to make user namespaces: see the sysctl "
           "user.max_user_namespaces, or in a container its seccomp and AppArmor settings.";
  }
  return fmt::format(
      "AppArmor keeps ordinary users from making user namespaces here. To allow bubblewrap, as "
      "root:\n  echo 'abi <abi/4.0>, profile bwrap {} flags=(unconfined) {{ userns, }}' "
      ">/etc/apparmor.d/bwrap\n  apparmor_parser --replace /etc/apparmor.d/bwrap",
      fs::canonical(bubblewrap).string());
}

}  // namespace

void show_flags(Sandbox& sandbox, const std::vector<std::string>& flags) {
  for (size_t i = 0; i < flags.size(); ++i) {
    for (const std::string_view option : {"-I", "-L", "-isystem", "-include"}) {
      if (flags[i] == option && i + 1 < flags.size()) sandbox.show(flags[i + 1]);
      if (flags[i].starts_with(option)) sandbox.show(flags[i].substr(option.size()));
    }
  }
}

Sandbox open_sandbox() {
  const std::optional<fs::path> bubblewrap = find_program("bwrap");
  if (!bubblewrap) {
    throw MachineError(fmt::format(
        "the sandbox needs bubblewrap, and PATH has no bwrap; install it, as with `apt-get install "
        "bubblewrap`.{}",
        kWayOut));
  }
  Sandbox sandbox(*bubblewrap);
  const fs::path home = environment_value("HOME");
  for (const fs::path& folder : {home, home / ".local", BuildCache::from_environment().folder(),
                                 fs::path("/tmp"), fs::path(environment_value("TMPDIR"))}) {
    sandbox.hide(folder);
  }
  show_toolchain(sandbox);
  show_kjudge(sandbox);

  Child probe({{"/bin/sh", "-c", ":"}, inherit({"LD_LIBRARY_PATH"}), "/", sandbox});
  if (probe.wait({}) != Child::Event::kExited || !probe.succeeded()) {
    throw MachineError(fmt::format("the sandbox does not work: {}\n{}{}",
                                   shorten(trim(probe.take_output().head), 300),
                                   remedy(*bubblewrap), kWayOut));
  }
  return sandbox;
}

void show_python(Sandbox& sandbox, Launch& python) {
  constexpr const char* kQuestion =
      "import sys; print('', sys.executable, sys.prefix, sys.base_prefix, *sys.path, '', "
      "sep='\\0')";
  Launch question = python;
  question.command = {python.command.front(), "-X", "utf8", "-c", kQuestion};
  question.folder = "/";
  Child child(question);
  child.wait({});
  const std::vector<std::string> answer = split(child.take_output().head, '\0');
  constexpr ptrdiff_t kFirstPackages = 4;
  if (!child.succeeded() || std::ssize(answer) <= kFirstPackages) {
    throw MachineError(fmt::format("{} does not run as Python; name another with --python",
                                   python.command.front()));
  }
  python.command.front() = answer[1];
  sandbox.show(answer[1]);
  show_installation(sandbox, answer[2]);
  show_installation(sandbox, answer[3]);
  show_search_path(sandbox, {answer.begin() + kFirstPackages, answer.end()});
}

Sandbox with_files_of(Sandbox sandbox, const SubmissionSpec& submission) {
  // A native source brings only a folder of headers, and may include any file in that.
  if (!submission.native()) {
    for (const fs::path& path : hidden_items_below(submission.files)) sandbox.blank_out(path);
  }
  for (const fs::path& path : submission.files) sandbox.show(path);
  return sandbox;
}

}  // namespace kjudge
