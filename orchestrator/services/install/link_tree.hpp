#pragma once

#include "system/files/files.hpp"

namespace matrix {

/// Makes `target` a tree of new folders whose files are hard links to those of `source`. What `target`
/// already has stays, and the relative paths in `left_out` stay out. Where links cannot be made, files
/// are copied.
void link_tree(const fs::path& source, const fs::path& target, const Strings& left_out = {});

/// Gives the environment at `target` the programs, libraries and data that the one at `source` has outside
/// its site-packages, so that `$ORIGIN` paths that leave site-packages still lead to them. Scripts are
/// rewritten to start the target's Python. The system's own prefixes are left alone: everything finds those
/// anyway.
void link_prefix(const fs::path& source, const fs::path& target);

/// Copies the named files and links, with their permissions.
void copy_files(const fs::path& source, const Strings& names, const fs::path& target);

}  // namespace matrix
