#pragma once

#include "system/files/text_file.hpp"

namespace matrix {

/// The decoded text of a project's file; empty if the file does not exist.
inline std::string text_of(const fs::path& file) {
  return fs::is_regular_file(file) ? decode_text(read_file(file)) : "";
}

}  // namespace matrix
