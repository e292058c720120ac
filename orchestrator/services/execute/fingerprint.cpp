#include "services/execute/fingerprint.hpp"

#include "model/json.hpp"
#include "system/cache/hash.hpp"

namespace matrix {
namespace {

/// Recipes may lie in files of their own.
void add_recipe(Key& key, const Recipe& recipe) {
  const Build& build = recipe.build;
  key.add("recipe", Strings{recipe.package, recipe.prelude, build.script, build.folder})
      .add("optional", recipe.optional)
      .add("env", recipe.env)
      .add("build env", build.env)
      .add("build", build.command)
      .add("arguments", build.args);
  for (const Strings* list : {&recipe.requirements, &build.requirements}) {
    for (const std::string& requirement : *list) key.add("requires", file_name(requirement));
  }
  for (const Probe& probe : recipe.probes) key.add("probe", to_json_text(probe));
}

/// A lock cannot tell of files that are only on this machine.
std::string local_source(Workshop& workshop, const Row& row) {
  if (row.obstacle || (row.kind != RowKind::tree && row.kind != RowKind::bundled)) return {};
  try {
    return workshop.sources.pin(row).identity;
  } catch (...) {
    return std::string(to_string(current_obstacle().state));
  }
}

}  // namespace

std::string fingerprint(Workshop& workshop, const MatrixFile& matrix, const Grid& grid,
                        const Strings& options) {
  Key key("notes", 1);
  key.add("matrix file", sha256(matrix.text)).add("options", options);
  for (const RowEntry& entry : matrix.rows) add_recipe(key, *entry.common.recipe);
  for (const Column& column : grid.columns) {
    const bool is_file = column.kind == ColumnKind::wheel && fs::exists(column.source);
    key.add("column", Strings{column.name, column.version,
                              is_file ? workshop.tools.cache.file_hash(column.source) : ""});
  }
  for (const Row& row : grid.rows)
    key.add("row", Strings{row.name, row.ref, row.built_with, local_source(workshop, row)});
  for (const Slot& slot : grid.slots)
    key.add(slot.obstacle ? to_string(slot.obstacle->state) : "cell", grid.cell(slot).id);
  return key.hash();
}

}  // namespace matrix
