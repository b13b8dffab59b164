// Results go to standard output; progress, warnings and errors to standard error.
#pragma once

#include <string_view>

#include "report/writers/table.hpp"

namespace kjudge {

/// For when standard output carries the record.
void send_pages_to_standard_error();

/// In colour if it is bound for a terminal, and NO_COLOR is not set.
Page new_page();
void print(const Page& page);
bool prints_in_colour();
void print(std::string_view text);

/// "kjudge: MESSAGE".
void notify(std::string_view message);

/// On a terminal, one line that is rewritten. Elsewhere, a line every few seconds.
void show_progress(std::string_view activity);

/// The same, but off a terminal it is not held back by other output.
void show_status(std::string_view status);

/// Throws MachineError if results could not be written. A reader that left early is no error.
void check_standard_output();

}  // namespace kjudge
