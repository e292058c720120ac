#pragma once

#include "text/text.hpp"

namespace matrix {

/// `bytes` as UTF-8 that a terminal, XML and HTML all take as plain text. Colour codes are dropped, tabs
/// become spaces, other control characters but the line feed become their pictures, and what is left becomes
/// U+FFFD.
std::string printable(std::string_view bytes);
/// The same, with spaces for line feeds.
std::string printable_line(std::string_view bytes);

// These take printable text of one line.

/// The number of terminal columns that the text takes.
std::size_t display_width(std::string_view text);
/// Its longest start that fits `width`, and one character at least.
std::string_view fitting_start(std::string_view text, std::size_t width);
/// Cut to `width`, with an ellipsis where something is missing.
std::string shortened(std::string_view text, std::size_t width);
/// Lines of at most `width`, broken at spaces where there are any. Never empty.
Strings wrapped(std::string_view text, std::size_t width);

}  // namespace matrix
