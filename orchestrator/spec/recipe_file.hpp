#pragma once

#include "model/recipe.hpp"
#include "spec/document.hpp"
#include "text/embedded.hpp"

namespace matrix {

/// Returns the files recipes/*.yaml, which are compiled into the program.
const EmbeddedFiles& shipped_recipes();

/// Reads the recipe that an entry's `recipe:` gives: inline, as a path from `base`, or as the name of a
/// built-in recipe. Its first probe always loads the extension.
Recipe read_recipe(const Node& node, const fs::path& base);

/// Returns the built-in recipe of the package with this normalized name, if there is one.
std::optional<Recipe> shipped_recipe_for(const std::string& package);

}  // namespace matrix
