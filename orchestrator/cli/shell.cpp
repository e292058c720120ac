#include "commands/shell/shell.hpp"

#include <memory>

#include "cli/flags.hpp"
#include "cli/progress.hpp"

namespace matrix {

Subcommand shell_subcommand() {
  auto arguments = std::make_shared<Flags<ShellOptions>>();
  return {
      "shell", "Open a shell, or run a command, in a cell's environment",
      "matrix shell 'functorch==0.1.1/1.12.0/3.10' -- python -c 'import functorch'",
      arguments->options({
          {"cell", &arguments->cell, "CELL", "row/column/python, or a pattern that matches one cell", true},
          {"command", &arguments->command, "WORD", "The command to run, after -- (default: your shell)"},
          {"--run", &arguments->run, "RUN", "The run's number (default: the latest that has the cell)"},
          {"--file", &arguments->file, "FILE", "The matrix file, if it has moved since the run"},
      }),
      [arguments] {
        Progress progress;
        return enter_cell(*arguments, progress.listener(), [&] { progress.stop(); });
      }};
}

}  // namespace matrix
