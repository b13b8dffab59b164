#include "formats/imported_files.hpp"

#include <fmt/core.h>

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "code/python_imports.hpp"
#include "code/reference_code.hpp"
#include "submission/submission.hpp"
#include "submission/submission_files.hpp"
#include "support/errors.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

constexpr size_t kMostImportedFiles = 1000;

/// What importing the module may run: it and each package on the way, as a file or as a folder.
std::vector<fs::path> files_of(const std::string& module, const fs::path& importer,
                               const fs::path& home) {
  const size_t dots = module.find_first_not_of('.');
  if (dots == std::string::npos) return {};
  fs::path place = dots == 0 ? home : importer;
  for (size_t up = 0; up < dots; ++up) place = place.parent_path();
  std::vector<fs::path> files;
  for (const std::string& part : split(module.substr(dots), '.')) {
    for (const char* extension : {".py", ".PY", ".Py", ".pY"})
      files.push_back(place / (part + extension));
    place /= part;
    if (std::error_code ignored; !fs::is_directory(place, ignored)) break;
    files.push_back(place / "__init__.py");
  }
  return files;
}

}  // namespace

ImportedFiles imported_files(const PythonFile& reference) {
  const fs::path home = fs::path(reference.path).parent_path();
  std::map<fs::path, std::string> hashes;
  std::set<fs::path> tried{reference.path};
  std::vector<std::pair<fs::path, std::vector<std::string>>> left{
      {reference.path, python_imports(reference.source)}};
  while (!left.empty()) {
    const auto [importer, modules] = std::move(left.back());
    left.pop_back();
    for (const std::string& module : modules) {
      for (const fs::path& file : files_of(module, importer, home)) {
        if (!tried.insert(file).second || !stays_within(file, home)) continue;
        const std::string source =
            read_plain_file(fs::canonical(file), kMaxSourceBytes).value_or("");
        hashes[file.lexically_relative(home)] = sha256(source);
        left.emplace_back(file, python_imports(source));
      }
      if (hashes.size() <= kMostImportedFiles) continue;
      throw UsageError(fmt::format("{} imports more than {} files from its folder",
                                   printable(reference.path), kMostImportedFiles));
    }
  }
  if (hashes.empty()) return {};
  std::vector<std::string> paths;
  std::string all = code_sha256(reference.source);
  for (const auto& [file, hash] : hashes) {
    paths.push_back(home / file);
    all += file.native() + '\0' + hash;
  }
  return {paths, sha256(all)};
}

}  // namespace kjudge
