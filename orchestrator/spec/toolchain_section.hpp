#pragma once

#include "model/matrix_file.hpp"
#include "spec/document.hpp"

namespace matrix {

/// One member of `toolchains:`. Paths start from `base`.
Toolchain read_toolchain(const Node& node, const fs::path& base);

}  // namespace matrix
