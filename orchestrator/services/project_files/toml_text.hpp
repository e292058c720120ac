#pragma once

#include <string>

namespace matrix {

/// `text` as a TOML string on one line, with its quotes.
std::string toml_string(const std::string& text);

}  // namespace matrix
