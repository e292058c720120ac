#pragma once

#include "system/files/files.hpp"

namespace matrix {

/// SHA-256 in hexadecimal.
std::string sha256(std::string_view bytes);
std::string sha256_of_file(const fs::path& path);
/// A hash of the names, sizes, modes and times of all under `folder`, which any write changes. Folders called
/// `left_out` are passed over. Empty if there are more than `limit` entries.
std::string stamp_of_tree(const fs::path& folder, std::string_view left_out = {},
                          std::size_t limit = SIZE_MAX);
/// One hash of the named files under `folder`: their names, bytes, link targets and executable bits.
std::string sha256_of_files(const fs::path& folder, const Strings& names);

}  // namespace matrix
