#pragma once

#include <functional>

#include "model/event.hpp"
#include "session/options.hpp"

namespace matrix {

struct ShellOptions : MatrixOptions {
  std::string cell;
  std::string run;
  Strings command;  ///< Empty for the user's shell.
};

/// Runs the command in a copy of a stored cell's environment, and gives its exit status. `on_ready` is called
/// just before the command takes the terminal.
int enter_cell(ShellOptions options, const Listener& listener, const std::function<void()>& on_ready);

}  // namespace matrix
