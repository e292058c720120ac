#pragma once

#include <optional>

#include "services/project_files/pyproject.hpp"

namespace matrix {

/// How a project's own tests are run.
struct ProjectTests {
  Strings arguments;     ///< Of pytest,
  std::string command;   ///< or else a command of the project's own.
  Strings requirements;  ///< Other than pytest and torch.
  Strings without;       ///< Modules that they need, and that no index has.
};

/// None if it ships no tests.
std::optional<ProjectTests> find_tests(const fs::path& folder, const Pyproject& declared,
                                       const std::string& package);

}  // namespace matrix
