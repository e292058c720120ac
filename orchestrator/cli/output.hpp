#pragma once

#include "reports/reports.hpp"

namespace matrix {

/// Returns the width and colour support of standard output, obeying COLUMNS, NO_COLOR and TERM.
Terminal output_terminal(bool verbose = true);
/// The width of the terminal behind a descriptor; 0 if there is none.
int terminal_width(int descriptor);

/// Writes a command's result to the file `path`, or to standard output if `path` is empty or "-".
void emit(std::string_view text, const std::string& path = {});
/// Prints a line on standard error, with the credentials in URLs masked and control characters replaced.
void tell(std::string_view message);

}  // namespace matrix
