#pragma once

#include "services/trees/installed_set.hpp"
#include "services/trees/interpreters.hpp"

namespace matrix {

/// Fills in the interpreter, the packages and the torch of a set that has its `files`. Of two packages with
/// one name, the one that Python would import is taken.
void read_site_packages(const TreePython& python, InstalledSet& set);

}  // namespace matrix
