#include "formats/contest_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "submission/submission.hpp"
#include "submission/submission_files.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

using Names = std::vector<std::string>;

/// The identifiers on each line, without comments. An indented line opens with an empty one.
std::vector<Names> lines_of_names(const fs::path& file) {
  std::string text = read_file(file, kMaxSourceBytes);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  std::vector<Names> lines;
  for (std::string& line : split(text, '\n')) {
    Names& names = lines.emplace_back(line.starts_with(' ') || line.starts_with('\t') ? 1 : 0);
    line.resize(std::min(line.find('#'), line.size()));
    std::ranges::replace_if(
        line,
        [](unsigned char letter) {
          return letter < 0x80 && std::isalnum(letter) == 0 && letter != '_';
        },
        ' ');
    std::ranges::copy(split_words(line), std::back_inserter(names));
  }
  return lines;
}

/// By `class NAME` or `def NAME` at any depth, or by `NAME = ...` at the top.
bool defines(const fs::path& file, const std::string& name) {
  return std::ranges::any_of(lines_of_names(file), [&](const Names& line) {
    const auto at = std::ranges::find(line, name);
    return at != line.end() && (at == line.begin() || at[-1] == "class" || at[-1] == "def");
  });
}

bool imports(const fs::path& runner, const fs::path& file) {
  return std::ranges::any_of(lines_of_names(runner), [&](const Names& line) {
    return std::ranges::count(line, "import") > 0 &&
           std::ranges::count(line, file.stem().string()) > 0;
  });
}

fs::path find_one(const fs::path& folder, std::string_view what, std::string_view option,
                  const std::function<bool(const fs::path&)>& fits) {
  Names seen;
  for (const fs::path& file : items_of(folder)) {
    std::error_code ignored;
    if (is_python_file(file) && fs::is_regular_file(file, ignored)) seen.push_back(file.filename());
  }
  Names fitting = seen;
  std::erase_if(fitting, [&](const std::string& name) { return !fits(folder / name); });
  if (const fs::path runner = item_named(folder, "run_code.py");
      fitting.size() > 1 && std::ranges::count(seen, runner.filename().native()) > 0) {
    Names imported = fitting;
    std::erase_if(imported, [&](const std::string& name) { return !imports(runner, name); });
    if (!imported.empty()) fitting = imported;
  }
  if (fitting.size() == 1) return folder / fitting.front();
  if (fitting.empty()) {
    throw UsageError(fmt::format("{} has no file that defines {}; its Python files are: {}",
                                 printable(folder.string()), what,
                                 seen.empty() ? "none" : printable(join(seen, ", "))));
  }
  throw UsageError(fmt::format("{} has several files that define {}: {}; choose with {}",
                               printable(folder.string()), what, printable(join(fitting, ", ")),
                               option));
}

}  // namespace

fs::path find_reference(const fs::path& folder) {
  return find_one(folder, "Model and get_inputs", "--reference", [](const fs::path& file) {
    return defines(file, "Model") && defines(file, "get_inputs");
  });
}

fs::path find_entry(const fs::path& folder) {
  return find_one(folder, "ModelNew", "--submission",
                  [](const fs::path& file) { return defines(file, "ModelNew"); });
}

bool defines_entry(const fs::path& file) {
  try {
    return defines(file, "ModelNew");
  } catch (const UsageError&) {
    return false;
  }
}

}  // namespace kjudge
