#include "support/home.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include "support/errors.hpp"
#include "support/files.hpp"

namespace kjudge {
namespace {

/// The shared library that holds this code, or else the program.
fs::path running_file() {
  Dl_info info{};
  if (::dladdr(reinterpret_cast<void*>(&running_file), &info) != 0 &&
      std::string_view(info.dli_fname).ends_with(".so")) {
    return fs::canonical(info.dli_fname);
  }
  return fs::canonical("/proc/self/exe");
}

fs::path find_home() {
  const fs::path here = running_file().parent_path();
  for (const fs::path& folder : {here, here / "lib/kjudge", here.parent_path() / "lib/kjudge"}) {
    if (fs::exists(folder / "kjudge-worker")) return folder;
  }
  throw MachineError(fmt::format(
      "cannot find lib/kjudge beside {}; link to kjudge instead of copying it, or build again",
      here.string()));
}

}  // namespace

const fs::path& home_folder() {
  static const fs::path kHome = find_home();
  return kHome;
}

fs::path builtin_tasks_folder() { return home_folder() / "tasks"; }

std::string_view version() { return KJUDGE_VERSION; }

}  // namespace kjudge
