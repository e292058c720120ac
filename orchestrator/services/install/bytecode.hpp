#pragma once

#include "system/files/files.hpp"

// Compiling modules again would be much of a cell's or a build's next run.

namespace matrix {

/// Moves the bytecode among an overlay's changes into the environment. It does so only if nothing else has
/// changed, since it might then be that of a changed source.
void keep_bytecode(const fs::path& changes, const fs::path& prefix);

/// Gives a new site-packages the bytecode that an earlier one has for the very same sources. What the
/// column has at its top is left out.
void inherit_bytecode(const fs::path& earlier, const fs::path& site, const fs::path& column);

}  // namespace matrix
