#pragma once

#include <optional>

#include "model/cause.hpp"
#include "model/machine.hpp"

namespace matrix {

/// The answer of `matrix doctor` and of `matrix explain`.
struct Findings {
  std::vector<Cause> findings;         ///< The faults that were found, likeliest first.
  std::vector<Cause> warnings;         ///< Risks that are not known to have caused a failure.
  Strings examined;                    ///< What was looked at, one item on each line.
  std::optional<MachineSpec> machine;  ///< The machine that an environment was judged for, if any.
  Strings not_judged;                  ///< A sentence for each package that got no verdict, with the reason.
  Strings install;      ///< The requirements of the one plan that mends the findings; empty if there is none.
  std::string command;  ///< The shell command that carries out that plan.
};

/// One installed copy of a package, in a place where an interpreter could find it.
struct InstalledCopy {
  std::string name;  ///< The package's name in an `import` statement.
  std::string path;
  /// The version of each distribution that claims this copy. More than one means a doubled install.
  Strings versions;
};

}  // namespace matrix
