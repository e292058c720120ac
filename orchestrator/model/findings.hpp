#pragma once

#include "model/cause.hpp"

namespace matrix {

/// The answer of `doctor` and of `explain`, likeliest first.
struct Findings {
  std::vector<Cause> findings;
  std::vector<Cause> warnings;
  Strings examined;  ///< What was looked at, a line each.
};

/// One of the places where an interpreter could find a package.
struct Copy {
  std::string name;  ///< What `import` calls it.
  std::string path;
  Strings versions;  ///< Of each distribution that claims it there; more than one is a doubled install.
};

}  // namespace matrix
