#pragma once

#include "model/machine.hpp"
#include "services/pythons/interpreter.hpp"
#include "text/secrets.hpp"

namespace matrix {

struct Places {
  std::string state = ".matrix";
  std::string cache;  ///< Empty for the default.
};

/// Which cells of which matrix are wanted, and from which answers: what `run`, `plan` and `prepare` share.
struct MatrixOptions : Places {
  std::string file;
  Strings only;
  std::string lock;
  bool fresh = false;
  bool refresh = false;
  bool rebuild = false;
  int jobs = 0;
  MissingPython missing_python = MissingPython::install;
  MachineSpec machine;  ///< What to resolve and link for, where nothing is run.
  Strings addresses;    ///< URLs from elsewhere than the matrix, whose passwords are secret too.
};

/// A result that has not been through the store, with the secrets that its printer must mask.
template <class Result>
struct Unmasked {
  Result result;
  Secrets secrets;
};

}  // namespace matrix
