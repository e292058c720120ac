#include <fmt/format.h>

#include "cli/output.hpp"
#include "cli/session.hpp"
#include "cli/stored.hpp"
#include "services/execute/cell_job.hpp"
#include "services/host/capacity.hpp"
#include "spec/matrix_file.hpp"
#include "system/process/foreground.hpp"

namespace matrix {
namespace {

struct Arguments : Places {
  std::string cell;
  std::string run;
  std::string file;
  Strings command;
};

/// Start-up files are left unread, since they often put another Python first.
Strings own_shell(const StringMap& own) {
  const std::string shell = lookup(own, "SHELL", "/bin/sh");
  const StringMap options{{"bash", "--norc"}, {"zsh", "--no-rcs"}, {"fish", "--no-config"}};
  const std::string option = lookup(options, file_name(shell));
  return option.empty() ? Strings{shell} : Strings{shell, option};
}

std::string matrix_file_of(const RunInfo& info) {
  const fs::path file = fs::path(info.folder) / info.file;
  return fs::exists(file) ? file.string() : info.file;
}

int execute(const Arguments& arguments) {
  const Store store(arguments.state, Store::Open::existing);
  const FoundCell found = find_cell(store, arguments.run, arguments.cell);
  const Cell& cell = found.cell;
  Session session(read_matrix(arguments.file.empty() ? matrix_file_of(found.info) : arguments.file),
                  arguments, false, store.lock(found.info.id));
  const Grid grid = session.lay_out({cell.id});
  const Slot& slot = grid.slots.front();
  if (slot.obstacle) throw InfrastructureError(slot.obstacle->state, cell.id + ": " + slot.obstacle->reason);

  const Entry scratch = session.tools.cache.scratch();
  Supplies supplies(session.workshop, session.matrix, grid, fs::absolute(arguments.state) / "logs/shell");
  const Artifact& artifact = supplies.artifact(slot, machine_capacity(0).cores);
  if (artifact.build && artifact.build->failed) {
    throw InfrastructureError(State::error, fmt::format("{} does not build, so it has no environment: {}",
                                                        cell.extension, artifact.build->first_error));
  }
  StringMap env = CellJob(supplies, slot).spare_environment(scratch).env;
  session.progress.stop();
  if (!cell.binary.empty() && artifact.sha256 != cell.binary)
    tell(fmt::format("warning: {} is no longer the bytes that run {} tested", cell.extension, found.info.id));
  for (const char* name : {"TERM", "DISPLAY"}) {
    if (session.tools.own.contains(name)) env[name] = session.tools.own.at(name);
  }
  if (!arguments.command.empty()) return run_in_foreground(arguments.command, env);
  env["PS1"] = "(matrix) $ ";
  tell(
      fmt::format("A copy of {}, which goes on exit. Install what you like, but edit no installed file in "
                  "place: they are hard links into the cache.",
                  cell.id));
  return run_in_foreground(own_shell(session.tools.own), env);
}

}  // namespace

Subcommand shell_subcommand() {
  auto arguments = std::make_shared<Arguments>();
  return {
      "shell", "Open a shell, or run a command, in a cell's environment",
      "matrix shell 'functorch==0.1.1/1.12.0/3.10' -- python -c 'import functorch'",
      arguments->options({
          {"cell", &arguments->cell, "CELL", "row/column/python, or a pattern that matches one cell", true},
          {"command", &arguments->command, "WORD", "A command, after -- (your shell)"},
          {"--run", &arguments->run, "RUN", "The run's number (the latest that has the cell)"},
          {"--file", &arguments->file, "FILE", "The matrix file, if it is no longer where it was"},
      }),
      [arguments] { return execute(*arguments); }};
}

}  // namespace matrix
