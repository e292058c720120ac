#pragma once

// These functions undo what terminals, loggers and web pages do to an error message.

#include "text/text.hpp"

namespace matrix {

/// The lines of `text`, without colours.
Strings plain_lines(std::string_view text);

/// Joins the lines into one text. Each line loses the leading words that it shares with the line before, such
/// as a time or a rank.
std::string without_prefixes(const Strings& lines);

/// The text without colours, and with the loader's first error rejoined if it was wrapped over several lines.
std::string unwrap_loader_error(std::string_view text);

/// Each line joined to the next, once with a blank and once without, so that a wrapped phrase is whole in one
/// of the resulting lines.
std::string joined_pairs(std::string_view text);

}  // namespace matrix
