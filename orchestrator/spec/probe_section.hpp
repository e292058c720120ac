#pragma once

#include "model/recipe.hpp"
#include "spec/document.hpp"

namespace matrix {

/// Reads a recipe's `probes:` section. The first probe returned always loads the extension: it is the
/// recipe's own import or load probe, or else an added import of `package`.
std::vector<Probe> read_probes(const Node& recipe, const std::string& package);

}  // namespace matrix
