#pragma once

#include <functional>

#include "system/files/files.hpp"

namespace matrix::git {

/// What a working tree holds. Paths are relative to it, and sorted.
struct WorkingTree {
  Strings files;
  Strings withheld;            ///< The tracked files that the filter left out.
  Strings checkouts;           ///< The folders that have a `.git`: submodules, and "." for its own top.
  bool has_untracked = false;  ///< Whether any of `files` is unknown to git.
};

/// A filter that returns true for a file that is not source. It gets the absolute path and whether git tracks
/// it.
using ExcludeFilter = std::function<bool(const fs::path& path, bool tracked)>;

/// Lists the files that git tracks or does not ignore. It leaves out what `left_out` rejects, and the output
/// of earlier builds, which could hold objects made for another torch.
WorkingTree list_tree(const fs::path& tree, const ExcludeFilter& left_out);

/// Whether any tracked file outside `but_for` differs from HEAD. A submodule counts only by its commit.
bool is_edited(const fs::path& checkout, const Strings& but_for);

}  // namespace matrix::git
