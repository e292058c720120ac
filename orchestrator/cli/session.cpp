#include "cli/session.hpp"

#include <fmt/chrono.h>
#include <sys/utsname.h>

#include "cli/output.hpp"
#include "history/stale.hpp"
#include "services/resolve/axes.hpp"
#include "system/signals/signals.hpp"

namespace matrix {
namespace {

Secrets secrets_of(const MatrixFile& matrix) {
  Secrets secrets;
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

}  // namespace

Session::Session(MatrixFile read, const Places& places, bool refresh, Lock lock)
    : matrix(std::move(read)),
      tools(places.cache, secrets_of(matrix)),
      workshop(tools, std::move(lock), refresh, {places.state, tools.cache.root(), matrix.file}),
      progress(tools.runner.secrets()) {
  catch_interrupts();
}

Grid Session::lay_out(const Strings& only) {
  Grid grid = expand_matrix(matrix, only, {workshop.resolver, workshop.pythons, workshop.mirrors},
                            progress.listener());
  only_ = only;
  append(grid.warnings,
         stale_nightlies(matrix, grid.columns, grid.rows, locked ? locked->resolved : time_now()));
  for (const std::string& warning : grid.warnings) progress.say("warning: " + warning);
  if (grid.slots.empty())
    throw BadInput(only.empty() ? matrix.file + ": the matrix has no cells" : "--only leaves no cell to run");
  return grid;
}

Run Session::new_run(const Grid& grid) const {
  utsname host{};
  uname(&host);
  Run run{{.name = matrix.name,
           .file = matrix.file,
           .started = time_now(),
           .host = host.nodename,
           .version = MATRIX_VERSION,
           .warnings = grid.warnings,
           .folder = fs::current_path(),
           .only = only_}};
  run.info.resolved = locked ? locked->resolved : run.info.started;
  // The lock of a plan is one that has not been run yet.
  run.info.replay = locked && (locked->id != 0 || locked->replay);
  for (const Slot& slot : grid.slots) run.cells.push_back(grid.cell(slot));
  return run;
}

Option only_option(Strings& only) {
  return {.names = "--only",
          .target = &only,
          .value_name = "PATTERN",
          .help = "Keep to the cells whose id, row or column matches this shell pattern; may be repeated",
          .repeated = true};
}

std::string time_now() { return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr))); }

}  // namespace matrix
