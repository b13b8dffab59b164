// A whole comparison in a few words.
#pragma once

#include <string_view>

#include "report/compare/changes.hpp"
#include "report/writers/table.hpp"

namespace kjudge {

struct Conclusion {
  std::string_view name;  ///< in JSON
  std::string_view words;
  Ink ink;
};

Conclusion conclusion_of(const Changes& changes);

}  // namespace kjudge
