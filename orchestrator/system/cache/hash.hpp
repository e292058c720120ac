#pragma once

#include <memory>

#include "system/files/files.hpp"

struct evp_md_ctx_st;

namespace matrix {

/// Computes the SHA-256 of bytes that come piece by piece.
class Hasher {
 public:
  Hasher();
  void add(std::string_view bytes);
  /// The hash in hexadecimal. Nothing may be added afterwards.
  std::string finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

/// SHA-256 in hexadecimal.
std::string sha256(std::string_view bytes);
std::string sha256_of_file(const fs::path& path);
/// Hashes of the names, sizes, modes and times of everything under a folder, to notice changes without
/// reading any file.
struct TreeStamp {
  std::string modified;  ///< The hash with modification times (mtime) only.
  std::string changed;   ///< The hash that adds status change times (ctime), which a new hard link also sets.
};
/// Hashes a folder, skipping subfolders called `left_out`. Both hashes are empty if there are more than
/// `limit` entries.
TreeStamp stamp_of_tree(const fs::path& folder, std::string_view left_out = {}, std::size_t limit = SIZE_MAX);
/// One hash of the named files under `folder`: their names, bytes, link targets and executable bits.
std::string sha256_of_files(const fs::path& folder, const Strings& names);

}  // namespace matrix
