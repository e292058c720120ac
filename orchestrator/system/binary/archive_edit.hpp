#pragma once

#include "system/files/files.hpp"

namespace matrix {

/// Changes to a zip archive. Members go by the names that they have before the changes.
struct ArchiveEdit {
  StringMap contents;  ///< The new bytes of members.
  StringMap folders;   ///< The new names of folders at the top of the archive.
  /// Gives all members one fixed date, so that the same files always give the same archive.
  bool fixes_dates = false;
};

/// Replaces the file by the changed archive. Other members are not packed again. Throws std::runtime_error.
void edit_archive(const fs::path& file, const ArchiveEdit& edit);

}  // namespace matrix
