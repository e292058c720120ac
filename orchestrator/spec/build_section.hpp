#pragma once

#include "model/recipe.hpp"
#include "spec/document.hpp"

namespace matrix {

/// Does what `allow_keys` does, for a recipe or a row. A key of the `build:` section is told where it
/// belongs.
void allow_keys_beside_build(const Node& node, const Strings& keys);

/// Reads a recipe's `build:` section. Relative paths start from `base`. Throws BadInput.
Build read_build(const Node& node, const fs::path& base);

}  // namespace matrix
