#pragma once

#include "commands/init/project.hpp"

namespace matrix {

/// The choices that `init` makes for a new matrix file, beyond what the project's own files say.
struct Proposal {
  std::string path;      ///< The project's folder or source package, relative to the matrix file.
  Strings torches;       ///< Versions, or one range; if empty, the two newest that the project allows.
  bool for_cpu = false;  ///< Whether to ask for CPU builds, which needs PyTorch's index to answer.
  /// The Python for each torch that has no wheel for the matrix's own. The key "" is for the project's range.
  StringMap pythons;
  Strings matrix_pythons;  ///< The Pythons of the whole matrix; if empty, that of python3.
  bool repairs = false;    ///< Whether the index has auditwheel and patchelf for the repair.
};

/// The text of a starting matrix file for the project, with comments.
std::string first_matrix(const Project& project, const Proposal& proposal);

/// A GitHub workflow that runs the matrix at this path of the repository.
std::string first_workflow(const std::string& matrix);

}  // namespace matrix
