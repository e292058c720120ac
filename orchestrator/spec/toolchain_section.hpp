#pragma once

#include "model/matrix_file.hpp"
#include "spec/document.hpp"

namespace matrix {

/// Reads one member of `toolchains:`. Relative paths start from `base`. Throws BadInput.
Toolchain read_toolchain(const Node& node, const fs::path& base);

}  // namespace matrix
