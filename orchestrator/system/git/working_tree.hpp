#pragma once

#include <functional>

#include "system/files/files.hpp"

namespace matrix::git {

/// What a working tree holds. Paths are relative to it, and sorted.
struct WorkingTree {
  Strings files;
  Strings withheld;   ///< The tracked files that were left out.
  Strings checkouts;  ///< The folders that have a `.git`: submodules, and "." for its own top.
};

/// Says of an absolute path, and whether git tracks it, that it is no source.
using LeftOut = std::function<bool(const fs::path& path, bool tracked)>;

/// Lists all that git tracks or does not ignore, less what is `left_out` and the products of earlier builds,
/// which could hold objects made for another torch.
WorkingTree list_tree(const fs::path& tree, const LeftOut& left_out);

/// Whether tracked files, but for those named, differ from HEAD. A submodule counts only by its commit.
bool is_edited(const fs::path& checkout, const Strings& but_for);

}  // namespace matrix::git
