#pragma once

#include "text/text.hpp"

namespace matrix {

/// The lines of a file that may have come through a terminal, a chat or a bug report. Colours and quote marks
/// are taken out. Code fences, what stands outside them, and the lines of a shell's prompt are left empty, so
/// every line keeps its number.
Strings unwrapped_lines(std::string_view text);

}  // namespace matrix
