#include "commands/shell/shell.hpp"

#include <fmt/format.h>

#include "session/session.hpp"
#include "session/stored.hpp"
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

/// An environment of uv's has no pip, and the next on PATH would install into the user's own Python.
void add_pip(const Toolbox& tools, const fs::path& folder, StringMap& env) {
  const Command uv = uv_command(tools, {"pip"});
  for (const char* name : {"pip", "pip3"}) {
    write_file(folder / name, "#!/bin/sh\nexec " + shell_command(uv.words) + " \"$@\"\n");
    fs::permissions(folder / name, fs::perms::owner_exec, fs::perm_options::add);
  }
  env.insert(uv.env.begin(), uv.env.end());
  env["UV_LINK_MODE"] = "copy";
  env["PATH"].insert(env["PATH"].find(':'), ":" + folder.string());
}

}  // namespace

int enter_cell(ShellOptions options, const Listener& listener, const std::function<void()>& on_ready) {
  const Store store(options.state, Store::Open::existing);
  const FoundCell found = find_cell(store, options.run, options.cell);
  const RunInfo& info = found.info;
  const Cell& cell = found.cell;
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
  executor.execute(session.services.listener, {},
                   [](const Action& action) { return action.kind != Action::Kind::probe; });
  const Action& probe = executor.graph().back();
  int status = 0;
  executor.enter(probe, [&](Python python) {
    on_ready();
    if (!cell.binary.empty() && executor.input(probe.inputs.binary).artifact->sha256 != cell.binary)
      listener(Event::note(
          fmt::format("warning: {} is no longer the bytes that run {} tested", cell.extension, info.id)));
    const Entry programs = session.services.tools.cache.scratch();
    add_pip(session.services.tools, programs.path, python.env);
    for (const char* name : {"TERM", "DISPLAY"}) {
      if (session.services.tools.own.contains(name)) python.env[name] = session.services.tools.own.at(name);
    }
    if (options.command.empty()) {
      options.command = own_shell(session.services.tools.own);
      python.env["PS1"] = "(matrix) $ ";
      listener(Event::note(
          fmt::format("A copy of {}{}. Install and edit what you like: it all goes on exit.", cell.id,
                      python.env.contains("MATRIX_SOURCE") ? ", with its source in $MATRIX_SOURCE" : "")));
    }
    status = run_in_foreground(options.command, python.env, python.overlay);
  });
  return status;
}

}  // namespace matrix
