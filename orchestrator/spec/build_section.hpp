#pragma once

#include "model/recipe.hpp"
#include "spec/document.hpp"

namespace matrix {

/// A recipe's `build:`. Paths start from `base`.
Build read_build(const Node& node, const fs::path& base);

}  // namespace matrix
