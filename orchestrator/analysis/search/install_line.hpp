#pragma once

#include "fixes/install.hpp"
#include "services/tools/uv.hpp"

namespace matrix {

/// The installer to name in advice: pip, or uv if the user has uv but no pip on PATH or in the active
/// environment.
Installer installer_on_path(const Toolbox& tools);
/// The installer for the environment of this interpreter: its own pip if it has one, or else uv.
Installer installer_of(const fs::path& python, const PythonFacts& facts);

/// The options that make a user's installer search these indexes.
IndexOptions options_of(const Indexes& indexes);

}  // namespace matrix
