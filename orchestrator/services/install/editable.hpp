#pragma once

// Packages of an existing installation that are developed in place, as after `pip install -e`. A column's
// environment has only references to their folders, which are the user's own.

#include "services/install/column.hpp"

namespace matrix {

/// The folders of the column's editable packages, as its environment names them. None lies inside another.
Strings editable_folders(const ReadyColumn& column);

/// Copies each of `folders` to its own absolute path under `copies`, and points the references in
/// `site_packages` at the copies. The folder `cache` is never copied.
void copy_editable_folders(const Strings& folders, const fs::path& copies, const fs::path& site_packages,
                           const fs::path& cache);

}  // namespace matrix
