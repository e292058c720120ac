#pragma once

#include "model/evidence.hpp"

namespace matrix {

/// An interpreter that environments are made from.
struct Interpreter {
  std::string wanted;  ///< The version as the matrix file or the user wrote it.
  PythonFacts facts;
  std::string identity;  ///< A text for cache keys that changes when the interpreter does.
  /// Whether the wanted version is not installed. `facts.executable` is then another version's interpreter,
  /// which only uv may use, and `facts.version` is the version that uv resolves for.
  bool substitute = false;
};

/// What to do about a Python version that is not on this machine.
enum class MissingPython {
  install,     ///< Install it, for a command that runs code.
  substitute,  ///< Have uv resolve for it by its number, for a command that only reads files.
};

}  // namespace matrix
