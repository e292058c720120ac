#pragma once

// Functions that fill one environment from another, by links or by copies.

#include "system/files/files.hpp"

namespace matrix {

/// Whether a new tree links to the files of its source, or has copies of them.
enum class Sharing { link, copy };

/// Recreates the folders of `source` under `target`, with hard links to the files or with copies that keep
/// their times. Files that `target` already has stay, and the relative paths in `left_out` are skipped. A
/// file that cannot be linked is copied.
void link_tree(const fs::path& source, const fs::path& target, Sharing sharing, const Strings& left_out = {});

/// Gives the environment `target` the programs, libraries and data that the environment `source` has outside
/// its site-packages, so that `$ORIGIN` paths that leave site-packages still work. Scripts that name the
/// prefix `made_at` are rewritten to start the target's Python.
void link_prefix(const fs::path& source, const fs::path& made_at, const fs::path& target, Sharing sharing);
/// The paths that `link_prefix` takes, relative to `source`. The list is empty for /usr and /usr/local, whose
/// files every program finds anyway.
Strings prefix_entries(const fs::path& source);

/// Copies the named files and links, with their permissions and times. What `target` already has stays.
void copy_files(const fs::path& source, const Strings& names, const fs::path& target);

}  // namespace matrix
