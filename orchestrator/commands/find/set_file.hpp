#pragma once

// These functions write a whole set to a file, for -o.

#include "analysis/search/solution.hpp"

namespace matrix {

/// Throws BadInput if the file's name promises a format that `find` does not write.
void require_own_format(const fs::path& file);

/// Every package of the solution, and those of the `old` set that stay beside them, ordered by name.
Packages whole_set(const Solution& solution, const Packages& old);

/// The `packages` of the solution as a pylock.toml if that is the file's name, and otherwise as pinned
/// requirements. Throws BadInput for a lock if a package has no file.
std::string set_file_text(const fs::path& file, const Packages& packages, const Solution& solution,
                          const std::string& python);

}  // namespace matrix
