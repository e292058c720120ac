#include "spec/recipe_file.hpp"

#include "packages/requirement.hpp"
#include "spec/build_section.hpp"
#include "spec/probe_section.hpp"
#include "spec/values.hpp"

namespace matrix {
namespace {

/// `base` is empty for a shipped recipe, whose source is shipped too.
Recipe read_body(const Node& node, const fs::path& base) {
  allow_keys_beside_build(node, {"name", "git", "source", "package", "variant-package", "build", "requires",
                                 "env", "prelude", "optional", "probes"});
  Recipe recipe{.name = read_name(node.at("name"))};
  const Node* package = node.find("package");
  recipe.package = read_package(package != nullptr ? *package : node.at("name"));
  if (const Node* other = node.find("variant-package")) recipe.variant_package = read_package(*other);
  if (const Node* git = node.find("git")) recipe.git = read_location(*git, base);
  if (const Node* source = node.find("source")) recipe.source = read_path(*source, base);
  if (const Node* build = node.find("build")) recipe.build = read_build(*build, base);
  recipe.requirements = read_requirements(node, base);
  recipe.env = read_env(node);
  recipe.prelude = node.text_of("prelude");
  recipe.optional = node.texts_of("optional");
  recipe.probes = read_probes(node, recipe.package);
  return recipe;
}

}  // namespace

std::optional<Recipe> shipped_recipe_for(const std::string& package) {
  for (const auto& [file, text] : shipped_recipes()) {
    Recipe recipe = read_body(parse_document(std::string(text), "recipes/" + std::string(file)), {});
    // A recipe with its own source is on no index, so a package of the same name there is something else.
    if (recipe.source.empty() &&
        (normal_name(recipe.package) == package || normal_name(recipe.variant_package) == package))
      return recipe;
  }
  return std::nullopt;
}

Recipe read_recipe(const Node& node, const fs::path& base) {
  if (node.is_map()) return read_body(node, base);
  const std::string& name = node.text();
  if (contains(name, "/") || name.ends_with(".yaml") || name.ends_with(".yml")) {
    const fs::path file = read_path(node, base);
    std::error_code ignored;
    if (!fs::is_regular_file(file, ignored)) node.fail("there is no recipe file " + file.string());
    return read_body(read_document(file), file.parent_path());
  }
  Strings names;
  for (const auto& [file, text] : shipped_recipes()) names.push_back(fs::path(file).stem());
  node.require_known("recipe", name, names);
  const std::string file = name + ".yaml";
  return read_body(parse_document(std::string(shipped_recipes().at(file)), "recipes/" + file), {});
}

}  // namespace matrix
