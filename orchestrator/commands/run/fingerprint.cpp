#include "commands/run/fingerprint.hpp"

#include <fmt/format.h>

#include "model/json.hpp"
#include "system/cache/hash.hpp"

namespace matrix {
namespace {

/// A wheel among them is named by a path that differs between machines.
void add_requirements(Key& key, const Strings& requirements) {
  for (const std::string& requirement : requirements) key.add("requires", file_name(requirement));
}

/// Recipes may lie in files of their own. Every member is bound, so that a new one cannot be forgotten here.
void add_recipe(Key& key, const Recipe& recipe) {
  const auto& [name, git, source, package, variant_package, build, requirements, env, prelude, optional,
               probes] = recipe;
  const auto& [kind, tools, args, command, script, build_env, folder, submodules, timeout, produces,
               device_code, min_gpu_arch, repair_command, repair_script, variants, stamp] = build;
  key.add("recipe", Strings{package, prelude, script, folder})
      .add("optional", optional)
      .add("env", env)
      .add("build env", build_env)
      .add("build", command)
      .add("arguments", args);
  add_requirements(key, requirements);
  add_requirements(key, tools);
  for (const Probe& probe : probes) key.add("probe", to_json_text(probe));
  key.add("manner", fmt::format("{} {} {} {}", static_cast<int>(kind), submodules, timeout, min_gpu_arch))
      .add("produces", produces)
      .add("device code", device_code)
      .add("repair", repair_command)
      .add("repair", repair_script);
  if (stamp) key.add("stamp", "yes");
  for (const auto& [pattern, more_tools, more_args, more_env, more_files, more_code] : variants) {
    key.add("variant", pattern)
        .add("arguments", more_args)
        .add("env", more_env)
        .add("produces", more_files)
        .add("device code", more_code);
    add_requirements(key, more_tools);
  }
}

/// A lock cannot tell of files that are only on this machine.
std::string local_source(SourceTrees& sources, const Row& row) {
  if (row.obstacle ||
      (row.kind != RowKind::tree && row.kind != RowKind::bundled && row.kind != RowKind::sdist))
    return {};
  try {
    return sources.pin(row).identity;
  } catch (...) {
    return std::string(to_string(current_obstacle().state));
  }
}

}  // namespace

std::string fingerprint(Session& session, const Grid& grid, const Strings& options) {
  const MatrixFile& matrix = session.matrix;
  Key key("notes", 1);
  key.add("matrix file", sha256(matrix.text)).add("options", options);
  for (const RowEntry& entry : matrix.rows) add_recipe(key, *entry.common.recipe);
  for (const Column& column : grid.columns) {
    const bool is_file = column.kind == ColumnKind::wheel && fs::exists(column.source);
    key.add("column", Strings{column.name, column.version,
                              is_file ? session.services.tools.cache.file_hash(column.source) : ""});
  }
  for (const Row& row : grid.rows)
    key.add("row", Strings{row.name, row.ref, row.built_with, local_source(session.sources(), row)});
  for (const Slot& slot : grid.slots)
    key.add(slot.obstacle ? to_string(slot.obstacle->state) : "cell", grid.cell(slot).id);
  return key.hash();
}

}  // namespace matrix
