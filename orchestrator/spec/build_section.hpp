#pragma once

#include "model/recipe.hpp"
#include "spec/document.hpp"

namespace matrix {

/// Reads a recipe's `build:` section. Relative paths start from `base`. Throws BadInput.
Build read_build(const Node& node, const fs::path& base);

}  // namespace matrix
