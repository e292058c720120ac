#pragma once

#include "system/files/files.hpp"

namespace matrix {

/// Whether a new tree's files are those of its source, or its own.
enum class Sharing { link, copy };

/// Makes `target` a tree of new folders whose files are hard links to those of `source`, or copies with their
/// times. What `target` already has stays, and the relative paths in `left_out` stay out. Where links cannot
/// be made, files are copied.
void link_tree(const fs::path& source, const fs::path& target, Sharing sharing, const Strings& left_out = {});

/// Gives the environment at `target` the programs, libraries and data that the one at `source` has outside
/// its site-packages, so that `$ORIGIN` paths that leave site-packages still lead to them. Scripts, which
/// name `made_at`, are rewritten to start the target's Python.
void link_prefix(const fs::path& source, const fs::path& made_at, const fs::path& target, Sharing sharing);
/// What that takes, relative to `source`. The system's own prefixes give nothing: everything finds those
/// anyway.
Strings prefix_entries(const fs::path& source);

/// Copies the named files and links, with their permissions and times. What `target` already has stays.
void copy_files(const fs::path& source, const Strings& names, const fs::path& target);

}  // namespace matrix
