#pragma once

#include "system/files/files.hpp"

namespace matrix {

/// SHA-256 in hexadecimal.
std::string sha256(std::string_view bytes);
std::string sha256_of_file(const fs::path& path);
/// One hash of the named files under `folder`: their names, bytes, link targets and executable bits.
std::string sha256_of_files(const fs::path& folder, const Strings& names);

}  // namespace matrix
