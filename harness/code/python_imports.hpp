// The modules that a Python file imports, as far as its text tells.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kjudge {

/// Dotted names: `from ..a import b` gives "..a.b", though b need be no module. What stands under
/// `if __name__ == "__main__"` is left out, since the judge never runs it.
std::vector<std::string> python_imports(std::string_view source);

}  // namespace kjudge
