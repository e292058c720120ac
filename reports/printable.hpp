#pragma once

#include "text/text.hpp"

namespace matrix {

/// Returns `bytes` as UTF-8 that a terminal, XML and HTML all take as plain text. Colour codes are dropped,
/// tabs become spaces, and other ASCII controls except the line feed become their Unicode pictures. Invalid
/// or unsafe characters become U+FFFD.
std::string printable(std::string_view bytes);
/// Like `printable`, but line feeds become spaces.
std::string printable_line(std::string_view bytes);

/// Returns `text` with a backslash in each command that a CI runner would obey in a job's output, such as
/// GitHub's `::error::` at the start of a line, or Azure's `##vso[`.
std::string without_ci_commands(std::string_view text);

// The functions below take one line of printable text.

/// The number of terminal columns that the text takes.
std::size_t display_width(std::string_view text);
/// Returns the longest prefix of `text` that fits `width`, and at least one character.
std::string_view fitting_start(std::string_view text, std::size_t width);
/// Cuts `text` to `width`, ending in an ellipsis if anything was cut.
std::string shortened(std::string_view text, std::size_t width);
/// Breaks `text` into lines of at most `width`, at spaces where there are any. Returns at least one line.
Strings wrapped(std::string_view text, std::size_t width);

}  // namespace matrix
