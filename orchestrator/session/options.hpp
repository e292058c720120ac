#pragma once

#include "model/imports.hpp"
#include "model/machine.hpp"
#include "services/pythons/interpreter.hpp"
#include "text/secrets.hpp"

namespace matrix {

/// The two folders that commands keep data in.
struct Directories {
  std::string state = ".matrix";  ///< The folder of the stored runs.
  std::string cache;              ///< The cache's folder; empty for the default.
};

/// The options that `run`, `plan` and `prepare` share: which cells of which matrix are wanted, and which
/// earlier results may be reused.
struct MatrixOptions : Directories {
  std::string file;      ///< The matrix file.
  Strings only;          ///< Patterns of the cells to keep; empty for all.
  std::string lock;      ///< A lock whose answers are replayed, so that the same files are used.
  bool fresh = false;    ///< Whether to ignore cached verdicts.
  bool refresh = false;  ///< Whether to ignore the indexes' cached answers.
  bool rebuild = false;  ///< Whether to ignore cached builds.
  int jobs = 0;          ///< How many cores to use; 0 for all that are available.
  std::string disk;      ///< The most that a run may add to the disk, such as "12GB"; empty for what is free.
  MissingPython missing_python = MissingPython::install;
  MachineSpec machine;    ///< The machine to resolve and link for, in commands that run nothing.
  Strings addresses;      ///< URLs from outside the matrix file, whose passwords are secret too.
  ImportRequest imports;  ///< What to import, in commands that judge Python.
  Strings fail_on;        ///< The words of --fail-on, which add to those of the matrix file.
};

/// A result that has not been through the store, with the secrets that its printer must mask.
template <class Result>
struct Unmasked {
  Result result;
  Secrets secrets;
};

}  // namespace matrix
