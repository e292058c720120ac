#pragma once

#include "system/files/files.hpp"

namespace matrix {

/// The arguments of `matrix init`.
struct InitOptions {
  std::string folder = ".";  ///< The project's folder, or a source package.
  std::string output;        ///< The matrix file to write.
  Strings torches;
  Strings pythons;
  bool workflow = false;  ///< Whether to write a GitHub workflow too.
};

/// The files that `init` proposes for a project.
struct InitFiles {
  std::string package;
  fs::path matrix;  ///< The path of the matrix file.
  /// The path and text of each file that does not exist yet.
  std::vector<std::pair<fs::path, std::string>> files;
  Strings left_out;  ///< What the matrix does not do, a phrase each.
};

/// Reads the project and returns the files to create, without writing any. Throws BadInput.
InitFiles propose_files(const InitOptions& options);

}  // namespace matrix
