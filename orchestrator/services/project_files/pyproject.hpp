#pragma once

#include "system/files/files.hpp"

namespace matrix {

/// The contents of a pyproject.toml. A field that the file leaves out is empty.
struct Pyproject {
  std::string name;
  Strings build_requirements;
  Strings requirements;
  bool builds = false;                    ///< Whether the file has a [build-system] or a [project].
  std::map<std::string, Strings> extras;  ///< Optional dependencies and dependency groups.
  Strings unpublished;                    ///< The names that [tool.uv.sources] takes from git or a path.
  Strings test_paths;                     ///< pytest's `testpaths`.
  /// cibuildwheel's settings for Linux. A table's entries are "NAME=VALUE".
  std::map<std::string, Strings> cibuildwheel;
  bool states_requirements = false;  ///< Whether `requirements` are all, with none left for a build to tell.
  std::string requires_python;       ///< The range of Pythons that the project declares.
};

/// Reads the file, which need not exist. Throws BadInput, with the line, if the file is not TOML.
Pyproject read_pyproject(const fs::path& file);

}  // namespace matrix
