#pragma once

#include <optional>

#include "commands/init/project_tests.hpp"
#include "packages/version.hpp"

namespace matrix {

/// What the files in an extension's checkout say about the extension. None of the files is run.
struct Project {
  std::string package;
  std::string module;  ///< What to import; empty for a plain CMake project, whose libraries are loaded.
  Strings build_requirements;
  std::string torch;    ///< The range of torch that the project declares, if any.
  Strings pythons;      ///< The Python versions that its cibuildwheel settings build for.
  StringMap build_env;  ///< The environment variables to build with.
  std::optional<ProjectTests> tests;
  /// Whether the package imports NumPy without declaring it. torch does not bring NumPy.
  bool lacks_numpy = false;
  Specifier requires_python;  ///< The Pythons that the project allows.
  bool compiles = false;      ///< Whether the project builds a wheel with binaries.
  Strings unbundled;          ///< The libraries that its own repair command keeps out of the wheel.
  Strings left_out;  ///< What the project's files ask for and a first matrix does not do, a phrase each.
};

/// Reads the project in `folder`. Throws BadInput if the folder holds nothing that builds.
Project read_project(const fs::path& folder);

}  // namespace matrix
