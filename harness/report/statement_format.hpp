// Statements as Markdown, to publish.
#pragma once

#include <string>
#include <vector>

#include "report/statement.hpp"

namespace kjudge {

/// The title may be empty.
std::string format_statements(const std::string& title, const std::vector<Statement>& statements);

}  // namespace kjudge
