#pragma once

#include "model/event.hpp"
#include "model/package.hpp"
#include "services/tools/toolbox.hpp"
#include "services/trees/installed_set.hpp"

namespace matrix {

/// Reads conda packages as the environment that they would make, without conda and without running any of
/// them. Python, torch, the compiler's runtime and what depends on torch are downloaded. Of the others only
/// the list of files is fetched, until a Python file of theirs is wanted. A package that cannot be had gets a
/// `trouble`.
std::shared_ptr<InstalledSet> read_conda_packages(const Packages& packages, const Toolbox& tools,
                                                  const Listener& listener);

}  // namespace matrix
