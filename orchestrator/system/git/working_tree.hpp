#pragma once

#include "system/files/files.hpp"

namespace matrix::git {

/// The source files of a working tree, relative to it and sorted: all that git tracks or does not ignore,
/// less the paths in `left_out` and the products of earlier builds, which could hold objects made for another
/// torch.
Strings source_files(const fs::path& tree, const std::vector<fs::path>& left_out);

}  // namespace matrix::git
