#pragma once

#include "model/recipe.hpp"
#include "spec/document.hpp"

namespace matrix {

/// A recipe's `probes:`, with one that loads the extension first: the recipe's own, or an import of
/// `package`.
std::vector<Probe> read_probes(const Node& recipe, const std::string& package);

}  // namespace matrix
