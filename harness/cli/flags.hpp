// Every command's flags.
#pragma once

#include <string>
#include <vector>

#include "cli/options.hpp"

namespace kjudge {

using Command = int (*)(const Options&);

/// Fills in the options, and returns the command that they are for. It is null if --help or
/// --version has been answered. Throws UsageError.
Command parse_command_line(std::vector<std::string> arguments, Options& options);

}  // namespace kjudge
