// Which files are a submission's own. A stranger made them, so a link may lead anywhere.
#pragma once

#include <vector>

#include "support/files.hpp"

namespace kjudge {

/// Whether the file's name is `name`, in any letter case.
bool has_name(const fs::path& path, std::string_view name);

/// Whether the file's extension is `extension`, such as ".cu", in any letter case.
bool has_extension(const fs::path& path, std::string_view extension);

bool is_python_file(const fs::path& path);

/// What a folder holds, in order of name, without hidden items and Python's caches. Throws
/// UsageError if it cannot be read.
std::vector<fs::path> items_of(const fs::path& folder);

/// `folder / name`, or if there is none such, the item that has this name in another letter case.
fs::path item_named(const fs::path& folder, std::string_view name);

/// Whether the path, with every link followed, exists and is in the folder or below it.
bool stays_within(const fs::path& path, const fs::path& folder);

/// The items, but for links that lead out of the folder. Throws UsageError if there are more than
/// a sandbox can show.
std::vector<fs::path> own_items_of(const fs::path& folder);

/// The header files beside a source, and a folder named include.
std::vector<fs::path> headers_beside(const fs::path& source);

/// The hidden items and Python's caches at any depth in those paths that are folders, without
/// links. Throws UsageError if there are more than a sandbox can hide.
std::vector<fs::path> hidden_items_below(const std::vector<fs::path>& paths);

/// A file that is a link, or cannot be read, mentions nothing.
bool mentions(const fs::path& file, std::string_view word);

/// GPUCodeForces gives a bonus for the prompt that an entry was generated from.
bool has_prompt(const fs::path& source);

/// Differs once any file at or below the paths has been written or replaced, even if it is put
/// back.
std::string change_stamps(const std::vector<fs::path>& paths);

/// Changes when any file at or below the paths does. Names count from `base`, so that the tree
/// can be moved.
std::string hash_files(const std::vector<fs::path>& paths, const fs::path& base);

}  // namespace kjudge
