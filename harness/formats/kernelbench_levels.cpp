#include "formats/kernelbench_levels.hpp"

#include <fmt/core.h>

#include "submission/submission_files.hpp"
#include "support/text.hpp"

namespace kjudge {

bool is_level(const fs::path& folder) {
  constexpr std::string_view kWord = "level";
  const std::string name = caseless_name(folder_name(folder));
  return name.starts_with(kWord) && parse_whole(name.substr(kWord.size()));
}

std::map<uint64_t, fs::path> level_files(const fs::path& folder) {
  std::map<uint64_t, fs::path> files;
  for (const fs::path& file : items_of(folder)) {
    const std::string name = file.filename();
    const auto number = parse_whole(name.substr(0, name.find('_')));
    if (number && is_python_file(file)) files.emplace(*number, file.lexically_normal());
  }
  return files;
}

std::map<uint64_t, fs::path> level_problems(const fs::path& problems, uint64_t level) {
  for (const fs::path& parent : {problems, item_named(problems, "KernelBench"), problems / ".."}) {
    const fs::path folder = item_named(parent, fmt::format("level{}", level));
    if (std::error_code ignored; !fs::is_directory(folder, ignored)) continue;
    if (auto files = level_files(folder); !files.empty()) return files;
  }
  return {};
}

}  // namespace kjudge
