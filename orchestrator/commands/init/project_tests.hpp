#pragma once

#include <optional>

#include "services/project_files/pyproject.hpp"

namespace matrix {

/// How a project's own tests are run.
struct ProjectTests {
  Strings arguments;     ///< The arguments for pytest.
  std::string command;   ///< The project's own test command, if that is run in place of pytest.
  Strings requirements;  ///< What the tests need besides pytest and torch.
  std::string smoke;     ///< A command of the project's that is run besides its suite.
  Strings without;       ///< Modules that the tests need and that no index has.
};

/// Works out how to run the tests of the project in `folder`; empty if the project has no tests.
std::optional<ProjectTests> find_tests(const fs::path& folder, const Pyproject& declared,
                                       const std::string& package);

}  // namespace matrix
