#pragma once

#include <optional>

#include "model/cause.hpp"
#include "model/machine.hpp"

namespace matrix {

/// The answer of `doctor` and of `explain`, likeliest first.
struct Findings {
  std::vector<Cause> findings;
  std::vector<Cause> warnings;
  Strings examined;                    ///< What was looked at, a line each.
  std::optional<MachineSpec> machine;  ///< The one that an environment was judged for.
  Strings not_judged;                  ///< A sentence for each package that got no verdict, with the reason.
};

/// One of the places where an interpreter could find a package.
struct Copy {
  std::string name;  ///< What `import` calls it.
  std::string path;
  Strings versions;  ///< Of each distribution that claims it there; more than one is a doubled install.
};

}  // namespace matrix
