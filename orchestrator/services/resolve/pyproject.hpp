#pragma once

#include "system/files/files.hpp"

namespace matrix {

/// What a pyproject.toml says; what it leaves out is empty.
struct Pyproject {
  std::string name;
  Strings build_requirements;
  Strings requirements;
  bool builds = false;  ///< It has a [build-system] or a [project].
};

/// Throws BadInput, with the line, if the file is there and is not TOML.
Pyproject read_pyproject(const fs::path& file);

}  // namespace matrix
