// What a confined program can see and change, and the bubblewrap command that makes it so.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "support/files.hpp"

namespace kjudge {

/// USER inside. The real name is not to be had from /etc/passwd, and PyTorch wants one.
inline constexpr const char* kSandboxUser = "kjudge";

/// Paths inside are the same as outside. Whatever is not shown lies in a small file system in
/// memory, which the program may write to and which ends with it.
class Sandbox {
 public:
  /// A new sandbox shows the system's programs and libraries, and nothing else.
  explicit Sandbox(fs::path bubblewrap);

  /// Shows a path read-only, with every link on the way to it. A path that does not exist is
  /// ignored.
  void show(const fs::path& path);
  void allow_writing(const fs::path& folder);
  /// Hides a path, even inside a folder that is shown. What is shown below it still shows, and a
  /// hidden file, unlike a hidden folder, can be shown again.
  void hide(const fs::path& path);
  /// As hide, but a folder has no room to write in. A stranger may bring many such folders, and the
  /// room in each would be memory that no limit counts.
  void blank_out(const fs::path& path);
  void allow_gpus() { gpus_ = true; }

  /// The words that go before a program, which then starts in `folder` as process 1.
  std::vector<std::string> command(const fs::path& folder) &&;

 private:
  enum class Access { kHidden, kBlank, kRead, kWrite };

  static bool conceals(Access access) {
    return access == Access::kHidden || access == Access::kBlank;
  }
  void cover(const fs::path& path, Access access);
  /// The real path, or an empty one. Notes the links and folders that lead there.
  fs::path resolve(const fs::path& path);
  /// Whether the nearest mount above the path is a real folder.
  bool lies_in_view(const fs::path& path) const;

  fs::path bubblewrap_;
  std::map<fs::path, Access> mounts_;  ///< in this order, a folder comes before its contents
  std::map<fs::path, fs::path> links_;
  std::set<fs::path> passages_;  ///< folders that a path enters, and leaves by ".."
  bool gpus_ = false;
};

}  // namespace kjudge
