#pragma once

#include "system/files/files.hpp"

namespace matrix {

/// SHA-256 in hexadecimal.
std::string sha256(std::string_view bytes);
std::string sha256_of_file(const fs::path& path);
/// Hashes of the names, sizes, modes and times of all under a folder.
struct TreeStamp {
  std::string modified;
  std::string changed;  ///< With the times of change, which a new hard link sets too.
};
/// Folders called `left_out` are passed over. Empty if there are more than `limit` entries.
TreeStamp stamp_of_tree(const fs::path& folder, std::string_view left_out = {}, std::size_t limit = SIZE_MAX);
/// One hash of the named files under `folder`: their names, bytes, link targets and executable bits.
std::string sha256_of_files(const fs::path& folder, const Strings& names);

}  // namespace matrix
