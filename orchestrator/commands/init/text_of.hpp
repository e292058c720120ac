#pragma once

#include "system/files/text_file.hpp"

namespace matrix {

/// One of a project's files, any of which it may lack.
inline std::string text_of(const fs::path& file) {
  return fs::is_regular_file(file) ? decode_text(read_file(file)) : "";
}

}  // namespace matrix
