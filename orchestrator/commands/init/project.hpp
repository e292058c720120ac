#pragma once

#include "system/files/files.hpp"

namespace matrix {

/// What the files of an extension's checkout say of it. None of them is run.
struct Project {
  std::string package;
  std::string module;  ///< What to import; empty for a plain CMake project, whose libraries are loaded.
  Strings build_requirements;
  std::string torch;  ///< The range that it declares, if any.
};

/// Throws BadInput if the folder holds nothing that builds.
Project read_project(const fs::path& folder);

/// A commented matrix file for the project that lies at `path` from it. `torches` are versions, or one range;
/// without any it takes the two newest that the project allows.
std::string first_matrix(const Project& project, const std::string& path, const Strings& torches);

}  // namespace matrix
