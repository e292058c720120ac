#pragma once

#include "system/files/files.hpp"

namespace matrix {

/// What a pyproject.toml says; what it leaves out is empty.
struct Pyproject {
  std::string name;
  Strings build_requirements;
  Strings requirements;
  bool builds = false;                    ///< It has a [build-system] or a [project].
  std::map<std::string, Strings> extras;  ///< Optional dependencies and dependency groups.
  Strings unpublished;                    ///< The names that [tool.uv.sources] takes from git or a path.
  Strings test_paths;                     ///< pytest's.
  /// cibuildwheel's settings for Linux. A table's entries are "NAME=VALUE".
  std::map<std::string, Strings> cibuildwheel;
};

/// Throws BadInput, with the line, if the file is there and is not TOML.
Pyproject read_pyproject(const fs::path& file);

}  // namespace matrix
