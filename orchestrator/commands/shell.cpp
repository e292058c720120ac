#include "commands/shell.hpp"

#include <fmt/format.h>

#include "commands/session.hpp"
#include "commands/stored.hpp"
#include "system/process/foreground.hpp"
#include "spec/matrix_file.hpp"
#include "system/process/foreground.hpp"

namespace matrix {
namespace {

/// Start-up files are left unread, since they often put another Python first.
Strings own_shell(const StringMap& own) {
  const std::string shell = lookup(own, "SHELL", "/bin/sh");
  const StringMap options{{"bash", "--norc"}, {"zsh", "--no-rcs"}, {"fish", "--no-config"}};
  const std::string option = lookup(options, file_name(shell));
  return option.empty() ? Strings{shell} : Strings{shell, option};
}

}  // namespace

int enter_cell(ShellOptions options, const Listener& listener, const std::function<void()>& on_ready) {
  const Store store(options.state, Store::Open::existing);
  const auto [info, cell] = find_cell(store, options.run, options.cell);
  const fs::path file = fs::path(info.folder) / info.file;
  if (options.file.empty()) options.file = fs::exists(file) ? file.string() : info.file;
  options.only = {cell.id};
  Session session(read_matrix(options.file), options, listener, {{info}, store.lock(info.id)});
  Grid grid = session.lay_out();
  grid.slots.resize(1);
  grid.slots[0].baseline.reset();
  if (const auto& obstacle = grid.slots[0].obstacle)
    throw InfrastructureError(obstacle->state, cell.id + ": " + obstacle->reason);

  Executor executor = session.executor(grid, {fs::absolute(options.state) / "logs/shell"});
  executor.execute(session.listener, {},
                   [](const Action& action) { return action.kind != Action::Kind::probe; });
  const Action& probe = executor.graph().back();
  const Entry scratch = session.tools.cache.scratch();
  StringMap env = executor.spare_environment(probe, scratch).env;
  on_ready();
  if (!cell.binary.empty() && executor.result(probe.inputs[0]).artifact->sha256 != cell.binary)
    listener(Event::note(
        fmt::format("warning: {} is no longer the bytes that run {} tested", cell.extension, info.id)));

  for (const char* name : {"TERM", "DISPLAY"}) {
    if (session.tools.own.contains(name)) env[name] = session.tools.own.at(name);
  }
  if (!options.command.empty()) return run_in_foreground(options.command, env);
  env["PS1"] = "(matrix) $ ";
  listener(
      Event::note(fmt::format("A copy of {}, which goes on exit. Install what you like, but edit no "
                              "installed file in place: they are hard links into the cache.",
                              cell.id)));
  return run_in_foreground(own_shell(session.tools.own), env);
}

}  // namespace matrix
