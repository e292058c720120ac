#pragma once

#include "analysis/search/solution.hpp"
#include "fixes/install.hpp"

namespace matrix {

/// The installer to name in advice: pip, or uv if the user has uv but no pip on PATH or in the active
/// environment.
Installer installer_on_path(const Toolbox& tools);
/// The installer for the environment of this interpreter: its own pip if it has one, or else uv, by its path
/// if it is not on PATH.
Installer installer_of(const Toolbox& tools, const fs::path& python, bool has_pip);

/// The options that make a user's installer search these indexes.
IndexOptions options_of(const Indexes& indexes);

/// The installs that give the set, in their order. A package that is built against torch takes two: first
/// torch and the build's tools, then the rest without build isolation.
std::vector<Install> installs_of(const Solution& solution, const MachineSpec& machine);
/// A sentence that says what it takes to build the set's source packages against torch; empty if it has none.
std::string build_needs_of(const Solution& solution, const MachineSpec& machine);

}  // namespace matrix
