#pragma once

#include "system/files/files.hpp"

namespace matrix {

/// One of a project's files, any of which it may lack.
inline std::string text_of(const fs::path& file) { return fs::is_regular_file(file) ? read_file(file) : ""; }

}  // namespace matrix
