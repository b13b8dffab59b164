#include "batch/git.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "process/child.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/utc_text.hpp"

namespace kjudge {

std::string ask_git(const fs::path& folder, const std::string& option,
                    const std::vector<std::string>& arguments) {
  const std::optional<fs::path> git = find_program("git");
  if (!git) throw MachineError(option + " needs git, which is not on PATH");
  // A stranger's repository must not get to run a program, or to fetch.
  Launch launch{{*git, "-c", "log.showSignature=false", "-c", "core.fsmonitor=false"},
                inherit({"PATH", "HOME", "XDG_CONFIG_HOME"}),
                folder};
  launch.set("GIT_ALLOW_PROTOCOL", "none");
  launch.command.insert(launch.command.end(), arguments.begin(), arguments.end());
  Child child(launch);
  const bool answered = child.wait({.seconds = 600}) == Child::Event::kExited && child.succeeded();
  std::string printed = child.take_output().head;
  if (!answered) throw UsageError(option + ": " + shorten(trim(printed), 300));
  return printed;
}

std::vector<std::string> ask_git_for_words(const fs::path& folder, const std::string& option,
                                           std::vector<std::string> arguments) {
  const ScratchFolder scratch;
  const fs::path output = scratch.path() / "output";
  arguments.insert(arguments.begin() + 1,
                   {"-z", "--no-ext-diff", "--no-textconv", "--output=" + output.string()});
  ask_git(folder, option, arguments);
  return split(try_read_file(output).value_or(""), '\0');
}

std::set<std::string> files_changed_since(const fs::path& folder, const std::string& revision) {
  const std::string option = "--since " + in_quotes(revision);
  const std::string base(
      trim(ask_git(folder, option, {"merge-base", "--end-of-options", revision, "HEAD"})));
  const std::vector<std::string> tracked = ask_git_for_words(
      folder, option, {"diff", "--name-only", "--no-renames", "--relative", base, "--", "."});
  std::set<std::string> files(tracked.begin(), tracked.end());
  const std::string untracked =
      ask_git(folder, option, {"ls-files", "-z", "--others", "--exclude-standard"});
  for (const std::string& file : split(untracked, '\0')) files.insert(file);
  files.erase("");
  return files;
}

std::map<std::string, std::string> arrival_times(const fs::path& folder) {
  if (!find_program("git")) return {};
  std::vector<std::string> words;
  try {
    words = ask_git_for_words(folder, "--contest",
                              {"log", "--reverse", "--first-parent", "--diff-merges=first-parent",
                               "--name-status", "-M100%", "--relative", "--format=/%ct"});
  } catch (const UsageError&) {
    return {};
  }
  std::map<std::string, std::string> times;
  const auto now = static_cast<uint64_t>(std::time(nullptr));
  uint64_t seconds = 0;
  for (size_t at = 0; at + 1 < words.size(); ++at) {
    const std::string_view word = trim(words[at]);  // a date, or a status before its files
    if (word.starts_with('/')) {
      // An entrant can choose a commit's date, but not its place in the history.
      seconds = std::max(seconds + 1, std::min(parse_whole(word.substr(1)).value_or(0), now));
      continue;
    }
    std::string time = utc_text(static_cast<std::time_t>(seconds));
    if (word.starts_with('R')) {
      if (const auto moved = times.extract(words[++at])) time = moved.mapped();
    }
    times[words.at(++at)] = time;
  }
  return times;
}

}  // namespace kjudge
