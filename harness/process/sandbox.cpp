#include "process/sandbox.hpp"

#include <deque>

namespace kjudge {
namespace {

/// Room for the objects of a PyTorch extension that a worker builds.
constexpr const char* kScratchBytes = "2147483648";
constexpr const char* kBlankBytes = "4096";
constexpr const char* kSharedMemoryBytes = "268435456";

std::vector<fs::path> gpu_nodes() {
  std::vector<fs::path> nodes;
  std::error_code error;
  for (const fs::directory_entry& node : fs::directory_iterator("/dev", error)) {
    const std::string name = node.path().filename();
    if (name.starts_with("nvidia") || name == "dxg") nodes.push_back(node.path());  // dxg is WSL's
  }
  return nodes;
}

}  // namespace

Sandbox::Sandbox(fs::path bubblewrap) : bubblewrap_(std::move(bubblewrap)) {
  // Only parts of /etc are shown, since a program that runs as root could read its secrets.
  for (const char* path : {"/usr", "/bin", "/sbin", "/lib", "/lib64", "/sys", "/etc/alternatives",
                           "/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d"}) {
    show(path);
  }
}

fs::path Sandbox::resolve(const fs::path& path) {
  constexpr int kMostLinks = 40;
  std::error_code error;
  if (!fs::exists(path, error)) return {};
  const fs::path whole = fs::absolute(path);
  std::deque<fs::path> steps(whole.begin(), whole.end());
  fs::path real;
  for (int links = 0; !steps.empty(); steps.pop_front()) {
    const fs::path step = steps.front();
    if (step.empty() || step == ".") continue;
    if (step == "..") {
      passages_.insert(real);
      real = real.parent_path();
    } else if (fs::is_symlink(real / step, error)) {
      const fs::path target = links_[real / step] = fs::read_symlink(real / step, error);
      if (++links > kMostLinks) return {};
      steps.insert(steps.begin() + 1, target.begin(), target.end());
    } else {
      real /= step;
    }
  }
  return real.has_relative_path() ? real : fs::path();
}

void Sandbox::show(const fs::path& path) {
  const fs::path real = resolve(path);
  if (real.empty()) return;
  Access& access = mounts_.try_emplace(real, Access::kRead).first->second;
  if (conceals(access) && !fs::is_directory(real)) access = Access::kRead;
}

void Sandbox::allow_writing(const fs::path& folder) {
  if (const fs::path real = resolve(folder); !real.empty()) mounts_[real] = Access::kWrite;
}

void Sandbox::hide(const fs::path& path) { cover(path, Access::kHidden); }

void Sandbox::blank_out(const fs::path& path) { cover(path, Access::kBlank); }

void Sandbox::cover(const fs::path& path, Access access) {
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  if (!error && real.has_relative_path()) mounts_[real] = access;
}

bool Sandbox::lies_in_view(const fs::path& path) const {
  for (fs::path above = path.parent_path(); above.has_relative_path();
       above = above.parent_path()) {
    if (const auto mount = mounts_.find(above); mount != mounts_.end())
      return !conceals(mount->second);
  }
  return false;
}

std::vector<std::string> Sandbox::command(const fs::path& folder) && {
  const fs::path start = "/" / resolve(folder.empty() ? fs::current_path() : folder);
  passages_.insert(start);
  std::vector<std::string> words{bubblewrap_};
  const auto add = [&](std::initializer_list<std::string> more) {
    words.insert(words.end(), more);
  };
  add({"--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--as-pid-1"});
  add({"--size", kScratchBytes, "--tmpfs", "/", "--dir", "/tmp", "--proc", "/proc"});
  add({"--dev", "/dev", "--size", kSharedMemoryBytes, "--tmpfs", "/dev/shm"});
  for (const fs::path& node : gpus_ ? gpu_nodes() : std::vector<fs::path>())
    add({"--dev-bind-try", node, node});
  for (const auto& [path, access] : mounts_) {
    if (access == Access::kWrite) {
      add({"--bind", path, path});
    } else if (access == Access::kRead) {
      if (!lies_in_view(path)) add({"--ro-bind-try", path, path});
    } else if (lies_in_view(path)) {
      const char* room = access == Access::kBlank ? kBlankBytes : kScratchBytes;
      fs::is_directory(path) ? add({"--size", room, "--tmpfs", path})
                             : add({"--ro-bind", "/dev/null", path});
    }
  }
  for (const auto& [link, target] : links_) {
    if (!lies_in_view(link)) add({"--symlink", target, link});
  }
  for (const fs::path& passage : passages_) {
    if (passage.has_relative_path() && !lies_in_view(passage)) add({"--dir", passage});
  }
  add({"--remount-ro", "/dev", "--setenv", "USER", kSandboxUser, "--chdir", start, "--"});
  return words;
}

}  // namespace kjudge
