// What a batch asks of the git repository that holds its folder. Paths count from that folder.
#pragma once

#include <ctime>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace kjudge {

/// All that the command prints. Throws UsageError, which opens with `option`, if it fails.
std::string ask_git(const fs::path& folder, const std::string& option,
                    const std::vector<std::string>& arguments);

/// The same for `git log` or `git diff`, whose output may be of any length, split at its NULs.
std::vector<std::string> ask_git_for_words(const fs::path& folder, const std::string& option,
                                           std::vector<std::string> arguments);

/// What differs from the point at which this branch left `revision`, committed or not.
std::set<std::string> files_changed_since(const fs::path& folder, const std::string& revision);

/// When each file last changed on this branch, as a record writes times. A merge counts as the
/// change, and a new name as none. Empty if no repository holds the folder.
std::map<std::string, std::string> arrival_times(const fs::path& folder);

}  // namespace kjudge
