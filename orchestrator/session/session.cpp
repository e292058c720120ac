#include "session/session.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <set>

#include "history/stale.hpp"
#include "model/cache_usage.hpp"
#include "model/fail_on.hpp"
#include "services/axes/axes.hpp"
#include "services/execute/install_hints.hpp"
#include "services/host/capacity.hpp"
#include "session/stored.hpp"
#include "spec/matrix_file.hpp"

namespace matrix {
namespace {

Secrets secrets_of(const MatrixFile& matrix) {
  Secrets secrets;
  secrets.declare(matrix.name);
  for (const ColumnEntry& entry : matrix.columns)
    secrets.declare(fmt::format("{} {} {}", entry.id, fmt::join(entry.selection.versions, " "),
                                fmt::join(entry.variants, " ")));
  for (const RowEntry& entry : matrix.rows) {
    const Row& row = entry.common;
    secrets.declare(fmt::format("{} {} {} {} {}", row.id, row.recipe->name, row.recipe->package,
                                fmt::join(entry.selection.versions, " "),
                                row.kind == RowKind::commit ? join(entry.items, " ") : ""));
  }
  const auto learn = [&](const Settings& settings, const std::string& source) {
    secrets.learn(settings.env);
    for (const Strings* list :
         {&settings.requirements, &settings.sources.find_links, &settings.sources.channels}) {
      secrets.learn_urls(join(*list, " "));
    }
    secrets.learn_urls(settings.sources.index + " " + source);
  };
  for (const ColumnEntry& entry : matrix.columns) learn(entry.common.settings, entry.common.source);
  for (const RowEntry& entry : matrix.rows) {
    const Recipe& recipe = *entry.common.recipe;
    learn(entry.common.settings, entry.common.source);
    learn({recipe.requirements, recipe.env}, recipe.git);
    learn({recipe.build.requirements, recipe.build.env},
          recipe.build.script + " " + join(recipe.build.command, " "));
    for (const BuildVariant& variant : recipe.build.variants) learn({variant.requirements, variant.env}, "");
  }
  for (const auto& [name, toolchain] : matrix.toolchains) secrets.learn(toolchain.env);
  return secrets;
}

MatrixFile with_fail_on(MatrixFile matrix, const Strings& words) {
  std::ranges::copy(read_fail_on(words), std::back_inserter(matrix.fail_on));
  return matrix;
}

std::optional<std::uint64_t> read_disk_limit(const MatrixOptions& options) {
  const std::optional<std::uint64_t> limit = parse_size(options.disk);
  if (!limit && !options.disk.empty())
    throw BadInput(fmt::format("--disk takes a size such as 12GB, not '{}'", options.disk));
  return limit;
}

SavedRun read_lock(const MatrixOptions& options) {
  if (options.lock.empty()) return {};
  SavedRun saved = load_named(options.state, options.lock);
  if (!saved.lock)
    throw BadInput(options.lock + " holds no lock; `run`, `plan` and `report` print one with --json");
  return saved;
}

/// The paths in a source tree that are ours: the state, the cache, the matrix file and the other matrix files
/// beside it.
std::vector<fs::path> own_paths(const MatrixFile& matrix, const fs::path& state, const fs::path& cache) {
  std::vector<fs::path> paths{state, cache, matrix.file};
  const auto is_tree = [](const RowEntry& entry) { return entry.common.kind == RowKind::tree; };
  if (std::ranges::none_of(matrix.rows, is_tree) || !fs::is_regular_file(matrix.file)) return paths;
  std::error_code unreadable;
  for (const fs::path& path : fs::directory_iterator(fs::absolute(matrix.file).parent_path(), unreadable)) {
    if (is_matrix_file(path)) paths.push_back(path);
  }
  return paths;
}

}  // namespace

Session::Session(MatrixFile file, const MatrixOptions& options, const Listener& unmasked, SavedRun locked)
    : matrix(with_fail_on(std::move(file), options.fail_on)),
      services(options, secrets_of(matrix), unmasked, locked.lock.value_or(Lock())),
      sources_(services.tools, services.lookups().mirrors, services.lookups().resolver,
               services.lookups().pythons, own_paths(matrix, options.state, services.tools.cache.root())),
      options_(options),
      disk_limit_(read_disk_limit(options)),
      locked_(std::move(locked.run.info)) {}

Session::Session(const MatrixOptions& options, const Listener& unmasked)
    : Session(read_matrix(options.file), options, unmasked, read_lock(options)) {}

Executor Session::executor(const Grid& grid, ExecutorOptions options) {
  options.capacity = machine_capacity(options_.jobs);
  if (services.machine.as_stated(matrix.machine).foreign) {
    throw BadInput(fmt::format(
        "{}: its machine is {}, and probes run on this one; `matrix check` judges other platforms",
        matrix.file, matrix.machine.platform.text()));
  }
  options.machine = matrix.machine;
  options.fresh = options_.fresh;
  options.rebuild = options_.rebuild;
  options.disk = disk_limit_;
  const CheckServices parts = services.for_checks();
  return {parts.tools, parts.resolver, parts.pythons, parts.analyzer, sources_, grid, std::move(options)};
}

Grid Session::lay_out() {
  const Strings& only = options_.only;
  Axes axes = expand_axes(matrix, services.lookups(), services.listener);
  Grid grid = matrix::lay_out(matrix, std::move(axes.columns), axes.sources, only);
  append(grid.warnings, stale_nightlies(matrix, grid.columns, grid.rows,
                                        locked_.resolved.empty() ? time_now() : locked_.resolved));
  for (const std::string& warning : grid.warnings) services.listener(Event::note("warning: " + warning));
  if (grid.slots.empty())
    throw BadInput(only.empty() ? matrix.file + ": the matrix has no cells" : "--only leaves no cell to run");
  return grid;
}

Run Session::new_run(const Grid& grid) {
  Run run{{.name = matrix.name,
           .file = matrix.file,
           .started = time_now(),
           .host = services.machine.name,
           .version = MATRIX_VERSION,
           .warnings = grid.warnings,
           .folder = fs::current_path(),
           .only = options_.only}};
  run.info.machine = services.machine.as_stated(matrix.machine).described();
  run.info.resolved = locked_.resolved.empty() ? run.info.started : locked_.resolved;
  // The lock of a plan is one that has not been run yet.
  run.info.replay = locked_.id != 0 || locked_.replay;
  const Resolver& resolver = services.lookups().resolver;
  std::set<RowId> rows;
  std::set<ColumnId> columns;
  for (const Slot& slot : grid.slots) {
    run.cells.push_back(grid.cell(slot));
    rows.insert(slot.row);
    columns.insert(slot.column);
  }
  std::set<std::string> named;
  for (const ColumnId id : columns) {
    const Column& column = grid.columns[id];
    if (!named.insert(column.name).second) continue;
    const Indexes indexes =
        resolver.places_for(column.settings.sources, column.variant, column.nightly).front();
    run.info.columns.push_back({column.name, column.version, column.variant});
    describe_install(column, indexes, false, run.info.columns.back());
  }
  named.clear();
  for (const RowId id : rows) {
    const Row& row = grid.rows[id];
    if (!named.insert(row.name).second) continue;
    run.info.rows.push_back(
        {row.name, row.recipe->name, row.ref, "", row.built_with, row.settings.toolchain});
    describe_install(row, places_of(resolver, row).front(), run.info.rows.back());
  }
  return run;
}

std::string time_now() { return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr))); }

}  // namespace matrix
