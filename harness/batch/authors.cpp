#include "batch/authors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "batch/git.hpp"
#include "formats/entry_files.hpp"
#include "problem/json_values.hpp"
#include "submission/submission_files.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/typed_json.hpp"

namespace kjudge {
namespace {

/// Each author's name, by a path below the batch's folder.
using Authors = std::map<std::string, std::string>;

void check_manifest_limits(const nlohmann::json& root) {
  constexpr size_t kMaxPaths = 200'000;
  constexpr size_t kMaxTextBytes = 4096;  // the longest path that Linux opens
  if (!root.is_object()) return;
  if (root.size() > kMaxPaths) {
    throw UsageError(
        fmt::format("there are {} paths, more than the limit of {}", root.size(), kMaxPaths));
  }
  for (const auto& [path, author] : root.items()) {
    const size_t author_bytes =
        author.is_string() ? author.get_ref<const std::string&>().size() : 0;
    if (std::max(path.size(), author_bytes) > kMaxTextBytes) {
      throw UsageError(fmt::format("the path {} or its author is longer than the limit of {} bytes",
                                   in_quotes(path), kMaxTextBytes));
    }
  }
}

/// A manifest's path as the tree spells it: "./S1\12/" is S1/12.
std::string normal_path(const std::string& key) {
  std::string path(trim(key));
  std::ranges::replace(path, '\\', '/');
  return (fs::path(path) / "").lexically_normal().parent_path();
}

/// A name copied from a web page may hold no-break spaces. It would look like the same name typed,
/// and yet be ranked as another author.
nlohmann::json with_plain_spaces(const nlohmann::json& value) {
  if (!value.is_string()) return value;
  std::string name = value;
  for (const std::string_view space : {"\u00A0", "\u202F"}) {
    for (size_t at = 0; (at = name.find(space, at)) != std::string::npos;)
      name.replace(at, space.size(), " ");
  }
  return name;
}

Authors read_manifest(const std::string& file) {
  constexpr size_t kMaxBytes = size_t{16} << 20;
  constexpr size_t kMaxDepth = 4;
  std::error_code ignored;
  if (!fs::exists(file, ignored) && !has_extension(file, ".json"))
    throw UsageError(
        fmt::format("--authors {}: write top, layout, git or a JSON file", in_quotes(file)));
  const nlohmann::json root = parse_typed_json(read_file(file, kMaxBytes), kMaxDepth,
                                               [&](const JsonPath&) { return printable(file); });
  Authors authors;
  try {
    check_manifest_limits(root);
    if (!root.is_object())
      wrong_kind("the manifest", root, R"(an object, like {"S1/12": "team-a"})");
    for (const auto& [key, name] : root.items()) {
      const std::string author =
          read_name(with_plain_spaces(name), "the author of " + in_quotes(key));
      if (!authors.emplace(normal_path(key), author).second)
        throw UsageError(fmt::format("the path {} is repeated", in_quotes(key)));
    }
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", printable(file), error.what()));
  }
  return authors;
}

/// The renames of one commit, from and to, by the file's content.
using Moves = std::map<std::string, std::vector<std::pair<fs::path, fs::path>>>;

/// Git pairs equal files at will, and untouched starters are equal. So among those a move counts
/// only if the file's folder keeps its name.
void apply_moves(const Moves& moves, Authors& authors) {
  for (const auto& [content, of_content] : moves) {
    for (const auto& [from, to] : of_content) {
      auto moved = authors.extract(from);
      const bool certain =
          of_content.size() == 1 || from.parent_path().filename() == to.parent_path().filename();
      if (moved && certain) authors[to] = moved.mapped();
    }
  }
}

/// Whoever added each file, through any renaming since.
Authors read_history(const fs::path& folder) {
  const std::string option = "--authors git";
  if (trim(ask_git(folder, option, {"rev-parse", "--is-shallow-repository"})) == "true") {
    throw UsageError(
        "--authors git: this clone is shallow, so its history does not say who added what; run "
        "`git fetch --unshallow`");
  }
  // Only exact renames: one entry that replaces another much like it is not the same entry. The
  // whole repository, since an entry may have been moved into the folder.
  const std::vector<std::string> words =
      ask_git_for_words(folder, option,
                        {"log", "--reverse", "--topo-order", "--no-relative", "--raw",
                         "--no-abbrev", "-M100%", "--diff-filter=ADR", "--format=by%x00%aN"});
  Authors authors;
  std::string author;
  Moves moves;
  for (size_t at = 0; at + 1 < words.size(); at += 2) {
    // "by", or two modes, two blobs and a status.
    const std::vector<std::string> fields = split(trim(words[at]), ' ');
    const std::string& subject = words[at + 1];
    if (fields.back() == "by") {
      apply_moves(std::exchange(moves, {}), authors);
      author = subject;
    } else if (fields.back() == "A") {
      authors.emplace(subject, author);
    } else if (fields.back() == "D") {
      authors.erase(subject);
    } else {
      moves[fields.at(3)].push_back({subject, words.at(++at + 1)});
    }
  }
  apply_moves(moves, authors);
  std::string prefix = ask_git(folder, option, {"rev-parse", "--show-prefix"});
  prefix.resize(prefix.rfind('/') + 1);
  Authors below;
  for (const auto& [path, name] : authors) {
    if (path.starts_with(prefix)) below[path.substr(prefix.size())] = name;
  }
  return below;
}

Authors::const_iterator nearest_at_or_above(const Authors& authors, fs::path path) {
  while (!authors.contains(path) && path.has_parent_path()) path = path.parent_path();
  return authors.find(path);
}

/// Warns of folders of one name in different places, which count as one author. That is right for
/// round1/fred and round2/fred, but wrong for fred/v1 and gina/v1, and the tree cannot tell which.
std::vector<std::string> warn_of_namesakes(const Tree& tree) {
  std::map<std::string, std::set<std::string>> folders;
  for (const BatchItem& item : tree.items) {
    fs::path folder = item.id;
    if (!item.is_folder()) folder = folder.parent_path();
    while (!folder.empty() && folder.filename() != item.author) folder = folder.parent_path();
    folders[item.author].insert(folder.empty() ? "." : folder);
  }
  std::vector<std::string> groups;
  for (const auto& [author, paths] : folders) {
    if (paths.size() > 1) groups.push_back(*paths.begin() + " and " + *paths.rbegin());
  }
  if (groups.empty()) return {};
  return {"folders of one name count as one author, unless --authors tells them apart: " +
          first_few(groups)};
}

}  // namespace

std::vector<std::string> name_authors(Tree& tree, const std::string& source) {
  if (source.empty() || source == "layout") return warn_of_namesakes(tree);
  if (source == "top") {
    for (BatchItem& item : tree.items) {
      const fs::path id = item.id;
      if (id.has_parent_path() || item.is_folder()) item.author = *id.begin();
    }
    return {};
  }
  const bool from_git = source == "git";
  const Authors authors = from_git ? read_history(tree.root) : read_manifest(source);
  std::vector<std::string> unnamed;
  std::set<std::string> used;
  for (BatchItem& item : tree.items) {
    fs::path path = item.id;
    if (from_git && item.is_folder()) path /= find_files(item, {}).source.filename();
    auto found = nearest_at_or_above(authors, path);
    // A folder whose entry cannot be told from its other files.
    if (const auto first = authors.lower_bound(path);
        !path.has_filename() && first != authors.end() && first->first.starts_with(path.native())) {
      found = first;
    }
    if (found == authors.end()) {
      unnamed.push_back(item.id);
    } else {
      item.author = found->second;
      used.insert(found->first);
    }
  }
  std::vector<std::string> unused;
  for (const auto& [path, author] : authors) {
    if (!from_git && !used.contains(path)) unused.push_back(path);
  }
  std::vector<std::string> warnings;
  if (!unnamed.empty()) {
    warnings.push_back(
        fmt::format("{} gives no author for these, which keep their folder's name: {}", source,
                    first_few(unnamed)));
  }
  if (!unused.empty())
    warnings.push_back(
        fmt::format("{} has paths that match no submission: {}", source, first_few(unused)));
  return warnings;
}

}  // namespace kjudge
