#pragma once

#include <functional>

#include "model/event.hpp"
#include "session/options.hpp"

namespace matrix {

/// The arguments of `matrix shell`.
struct ShellOptions : MatrixOptions {
  std::string cell;  ///< A pattern that names one cell.
  std::string run;   ///< The stored run; if empty, the newest run that has the cell.
  Strings command;   ///< Empty for the user's shell.
};

/// Runs the command in a copy of a stored cell's environment, and gives its exit status. `on_ready` is called
/// just before the command takes the terminal.
int enter_cell(ShellOptions options, const Listener& listener, const std::function<void()>& on_ready);

}  // namespace matrix
