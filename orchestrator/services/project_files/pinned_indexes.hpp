#pragma once

// uv ties a package to an index only in a project, so requirements with indexes of their own go through one.

#include "services/project_files/requirements_file.hpp"

namespace matrix {

/// The name of the project that `write_pinning_project` writes.
inline constexpr const char* pinning_project = "matrix-pinning-project";

/// Writes a project that depends on these lines, each from its own index. Returns the requirement on that
/// project.
std::string write_pinning_project(const ScratchFolder& folder,
                                  const std::vector<RequirementsFile::Line>& wanted);

/// The pins that uv has printed for that project, each with the index and the URL that its line has.
std::vector<RequirementsFile::Line> pins_with_indexes(const std::string& pins,
                                                      const std::vector<RequirementsFile::Line>& wanted);

}  // namespace matrix
