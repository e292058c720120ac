#pragma once

#include "cli/command.hpp"
#include "model/imports.hpp"

namespace matrix {

/// The flag --import, of the commands that judge Python.
inline Option import_option(ImportRequest& request) {
  return repeatable("--import", &request.statements, "STATEMENT",
                    "A module or an import statement that you will use (default: each package's top import)");
}

/// The flag --code, of the same commands.
inline Option code_option(ImportRequest& request) {
  return repeatable("--code", &request.code, "PATH", "Judge your own Python in this file or folder too");
}

}  // namespace matrix
