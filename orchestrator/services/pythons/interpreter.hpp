#pragma once

#include "model/evidence.hpp"

namespace matrix {

/// An interpreter that environments are made from.
struct Interpreter {
  std::string wanted;  ///< The version as the matrix has it.
  PythonFacts facts;
  std::string identity;  ///< Changes when the interpreter does.
};

}  // namespace matrix
