// Who the authors of a batch are.
#pragma once

#include "formats/entry_tree.hpp"

namespace kjudge {

/// `source` is empty, "layout", "top", "git" or a manifest's path. Returns warnings. Throws
/// UsageError.
std::vector<std::string> name_authors(Tree& tree, const std::string& source);

}  // namespace kjudge
